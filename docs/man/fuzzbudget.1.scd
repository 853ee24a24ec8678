fuzzbudget(1)

# NAME

fuzzbudget - find inputs that make a parser use too much memory or time

# SYNOPSIS

*fuzzbudget* _command_ [_option_...] [_path_...] *--* _target_...

*AFL_PRELOAD*=_libfuzzbudget.so_ *afl-fuzz* ...

*LD_PRELOAD*=_libfuzzbudget.so_ _target_...

*LD_PRELOAD*=_libfuzzbudget.so_ _libfuzzer-binary_ _corpus_

# DESCRIPTION

One execution on an n-byte input may request floor + rate × n bytes in total,
and run for floor + rate × n time. Past either it is aborted, with a message and
a stack. The target is not changed or recompiled. A static, Go or musl program
needs *--trace*.

In the target's command, *@@* stands for the input. Without it the input is
standard input. *pkg-config --variable=preload fuzzbudget* prints the library's
path.

# COMMANDS

@COMMANDS@
# ENVIRONMENT

Each budget flag but *--budget* is also a variable, which the library reads by
itself: *--bytes-per-byte* is *FUZZBUDGET_BYTES_PER_BYTE*. Sizes take K, M, G and
T. Durations need one of us, ms, s, m and h. *none* turns a limit off.

# EXIT STATUS

*0*, *1*
	Nothing, or something, was found. A defect that *--known* or *--baseline*
	lists doesn't count. *run* passes on the target's own status.

*70*, *71*, *72*, *73*
	In *run*: the budget of time, allocation, output or stack depth was exceeded.

*125*
	Bad usage, a failure of its own, or a target that can't be guarded.

*126*, *127*
	The target is not executable, or not found.

# SEE ALSO

*fuzzbudget*(3), *afl-fuzz*(8), and the manual in share/doc/fuzzbudget.
