fuzzbudget(1)

# NAME

fuzzbudget - find inputs that make a parser use too much memory or time

# SYNOPSIS

*fuzzbudget* _command_ [_option_...] [_path_...] *--* _target_...

*AFL_PRELOAD*=_libfuzzbudget.so_ *afl-fuzz* ...

*LD_PRELOAD*=_libfuzzbudget.so_ _target_...

*LD_PRELOAD*=_libfuzzbudget.so_ _libfuzzer-binary_ _corpus_

# DESCRIPTION

A small file can make a parser request gigabytes or spin for seconds without
crashing, so a fuzzer doesn't notice it. fuzzbudget gives each execution a budget
of floor + rate × input size, both for the total bytes that it requests and for
its time. A target that exceeds either is aborted, with a message and a stack.

The target is not changed or recompiled. A preloaded library guards it, and the
commands below load that library for you. To preload it yourself, get its path
from *pkg-config --variable=preload fuzzbudget*. The library can't guard a static,
Go or musl program, so use *--trace* for those.

In the target's command, *@@* stands for the input file. Without *@@*, the input
is given on standard input.

Every command but *run* throws the target's writes away, except for those to a
path that *--writable* names.

# COMMANDS

@COMMANDS@
# ENVIRONMENT

Every budget flag except *--budget* can also be set as a variable, which works
when you preload the library yourself. For example, *--bytes-per-byte* is
*FUZZBUDGET_BYTES_PER_BYTE*.

A size may end in K, M, G or T. A duration must end in us, ms, s, m or h. The
value *none* turns a limit off.

# EXIT STATUS

*0*
	Nothing was found, apart from defects that *--known* or *--baseline* lists.

*1*
	Something was found.

*70*, *71*, *72*, *73*
	The target of *run* exceeded its budget of time (70), allocation (71), output
	(72) or stack depth (73). If it stays within the budget, *run* exits with the
	target's own status.

*125*
	The usage was wrong, fuzzbudget itself failed, the target can't be guarded, or
	an input or a search could not be judged.

*126*, *127*
	The target is not executable (126), or was not found (127).

# EXAMPLES

Check one file, and see where its memory is requested:

```
fuzzbudget run -- xz -t suspicious.xz
```

Fuzz a parser for ten minutes, and write campaign/report.html:

```
fuzzbudget fuzz -i seeds -o campaign --duration 10m -- ./parser @@
```

Fit a budget to ordinary files, and then use it in a regression test:

```
fuzzbudget calibrate -o parser.budget corpus -- ./parser @@
fuzzbudget replay --budget parser.budget corpus -- ./parser @@
```

# SEE ALSO

*fuzzbudget*(3), *afl-fuzz*(8), and the manual in share/doc/fuzzbudget.
