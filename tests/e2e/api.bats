#!/usr/bin/env bats
# The C API, and its examples.

load common
load afl

CALLS=$TARGETS/api-calls

# example NAME COMPILER AND FLAGS...: builds ./broken and ./fixed
example() {
    local rest=("$ROOT/docs/examples/$1.c" -O1 -g "-I$ROOT/include" "-L$OUT" "-Wl,-rpath,$OUT" -lfuzzbudget -lcmocka)
    "${@:2}" -o broken "${rest[@]}"
    "${@:2}" -o fixed -DFIXED "${rest[@]}"
    mkdir seeds
    sized seeds/seed 512
}

@test "the contract holds, PIE or not, and with either ASan" {
    for build in "" -no-pie -gcc-asan -clang-asan; do
        run -0 "$TARGETS/api-contract$build"
        assert_output --partial "PASSED  ] 13 test"
    done
}

# bats test_tags=timed
@test "the contract holds under the preload" {
    cp "$LIB" copy.so
    for library in "$LIB" "$PWD/copy.so"; do
        LIB=$library run -0 guarded BYTES=1T TIME=1m "$TARGETS/api-contract"
    done
}

@test "the header compiles as C99 and as C++98" {
    gcc -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c "$ROOT/include/fuzzbudget.h"
    g++ -std=c++98 -Wall -Wextra -Werror -fsyntax-only -x c++ "$ROOT/include/fuzzbudget.h"
}

@test "merely linked it enforces nothing, and preloaded too it counts once" {
    FUZZBUDGET_BYTES=1 run -0 "$CALLS" outside
    assert_output "tripped 0"
    run -0 guarded ACTION=log "$CALLS" outside
    assert_output --partial "allocated 1073741824 bytes"
    assert_line "tripped 1"
}

@test "dlopened, it enforces nothing" {
    run -0 /usr/bin/python3 -c 'import ctypes, os, sys
os.putenv("FUZZBUDGET_BYTES", "1")
ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
bytes(1 << 29)' "$LIB"
}

@test "require stops a huge request in flight, from any thread" {
    for how in huge thread; do
        run "$CALLS" require $how
        assert_tripped bytes
        assert_output --regexp "readCFB over budget for a 512-byte input: allocated 171798[0-9]{5} bytes \(budget 1048576\)"
        assert_output --partial "#0 0x"
        refute_line granted
        refute_line "run 2"
    done
    ASAN_OPTIONS=max_allocation_size_mb=1024:symbolize=0 run "$CALLS-asan" require huge
    assert_tripped bytes
    run -71 fuzzbudget run --bytes none -- "$CALLS" require huge
    assert_output --regexp "readCFB over budget.* in request_too_much"
}

@test "require ends an endless loop or sleep, in any thread" {
    for caller in require require-in-thread; do
        run timeout 60 "$CALLS" $caller spin
        assert_tripped time
        assert_output --regexp "input: took .*s \(budget 20ms\).* in spin_forever"
        run timeout 60 "$CALLS" $caller sleep
        assert_tripped time
    done
}

@test "require says when the time limit was left at zero" {
    run timeout 60 "$CALLS" require-without-time spin
    assert_tripped time
    assert_line --partial "note:    time_ns is 0, which allows no time"
    run -70 fuzzbudget run -- "$CALLS" require-without-time spin
    assert_line --partial "note:    time_ns is 0, which allows no time"
    run timeout 60 "$CALLS" require spin
    assert_tripped time
    refute_output --partial time_ns
}

@test "require runs a near miss again" {
    run -0 "$CALLS" require once
    assert_output $'run 1\nrun 2\ntripped 0'
    run "$CALLS" require near
    assert_tripped bytes
    assert_line "run 2"
}

@test "a call that was left by an exception is not stopped later" {
    run -0 "$TARGETS/api-cxx"
    assert_output 12345
}

@test "if it can't count, it says so and fails" {
    LD_PRELOAD=libjemalloc.so.2 run -"$ABORTED" "$CALLS" require once
    assert_output --partial "bytes can't be counted"
}

@test "reading past an exact copy is the parser's own crash" {
    for size in 0 1 4096 5001; do
        run -139 "$CALLS" overread $size
    done
    run gdb -q -batch -ex run -ex bt --args "$CALLS" overread 7
    assert_line --regexp '^#0 .*read_past_end'
}

@test "exact copies make no system call once warm" {
    strace -o few "$CALLS" copies 100
    strace -o many "$CALLS" copies 10000
    assert_equal "$(wc -l <many)" "$(wc -l <few)"
}

@test "begin and end mark executions, linked or preloaded" {
    export FUZZBUDGET_BYTES=1000 FUZZBUDGET_BYTES_PER_BYTE=10 FUZZBUDGET_TIME=100ms
    for prefix in env guarded; do
        run $prefix "$CALLS" marks
        assert_quiet
        run $prefix "$CALLS" marks bytes
        assert_tripped bytes
        assert_output --partial "300-byte input: allocated 4001 bytes (budget 4000)"
        run $prefix "$CALLS" marks time
        assert_tripped time
    done
    run -0 fuzzbudget run -- "$CALLS" marks
    run -71 fuzzbudget run -- "$CALLS" marks bytes
}

@test "bytes written and depth are limited between begin and end, and by require_full" {
    export FUZZBUDGET_WRITTEN=1000 FUZZBUDGET_WRITTEN_PER_BYTE=0 FUZZBUDGET_STACK=256K
    for words in "env $CALLS marks" "guarded $CALLS marks" "env $CALLS require-full"; do
        read -ra words <<<"$words"
        run "${words[@]}"
        assert_quiet
        for how in output stack; do
            run "${words[@]}" $how
            assert_tripped $how
        done
    done
}

@test "an end with no begin, and a begin before __AFL_INIT, get a warning" {
    run -0 guarded "$CALLS" lone-end
    assert_output --partial "never fuzzbudget_begin, so what followed was NOT guarded"
    run -125 fuzzbudget run -- "$CALLS" lone-end
    afl-clang-fast -D_GNU_SOURCE -DDEFERRED -DEARLY_BEGIN -o harness "$ROOT/tests/targets/harness.c" \
        "-I$ROOT/include" "-L$OUT" "-Wl,-rpath,$OUT" -lfuzzbudget
    for library in "$LIB" ""; do
        LIB=$library fuzz_without_crash 100 -- ./harness
        grep -q "call it after __AFL_INIT" log
    done
}

@test "the cmocka example fails, and passes once fixed" {
    example unit_test cc
    run -1 ./broken
    assert_output --partial "readContainer over budget for a 512-byte input: allocated 17179869180 bytes (budget 1056768)"
    ./fixed
}

@test "the example of growth fails, and passes once fixed" {
    example growth_test cc
    run -1 ./broken
    assert_output --regexp '^countItems: time grows as size\^[12]\..., and at most size\^1.50 is allowed'
    ./fixed
}

@test "the AFL++ example finds the blow-up with no preload" {
    example afl_harness afl-clang-fast
    LIB="" fuzz_until_crash bytes -- ./broken
    LIB="" fuzz_cleanly 5000 -- ./fixed
}

@test "libFuzzer saves the input of its example" {
    for sanitizers in fuzzer fuzzer,address; do
        rm -rf seeds crash-*
        example libfuzzer_harness clang -fsanitize=$sanitizers
        ./fixed -seed=1 -runs=5000 seeds
        # The limit spares ASan from granting gigabytes.
        ASAN_OPTIONS=max_allocation_size_mb=256 run ! ./broken -seed=1 -runs=1000000 seeds
        assert_line "SUMMARY: fuzzbudget: allocation-budget-exceeded"
        ASAN_OPTIONS=max_allocation_size_mb=256 run ! ./broken crash-*
        assert_output --partial "readContainer over budget"
    done
}
