#!/usr/bin/env bats
# honggfuzz and afl.rs, by stand-ins that speak their protocols; and fuzzers that we can't follow.
# shellcheck disable=SC2030,SC2031 # each test has its own environment

load common
load afl

# honggfuzz SHELL_COMMAND INPUT...
honggfuzz() {
    printf bb >good
    printf ab >palette
    printf cb >rows
    FUZZBUDGET_LOG=$PWD/log PRELOAD=$LIB timeout 60 /usr/bin/python3 "$ROOT/tests/e2e/honggfuzz_stand_in.py" "$@"
}

@test "honggfuzz: each iteration is charged alone, by its exact size, and set-up is not" {
    export WORK=per-byte OUTSIDE=bytes FUZZBUDGET_BYTES=0 FUZZBUDGET_BYTES_PER_BYTE=1000
    export FUZZBUDGET_WRITTEN=0 FUZZBUDGET_WRITTEN_PER_BYTE=0
    sized large 5000
    for command in "exec $TARGETS/honggfuzz-"{harness,asan} "$TARGETS/honggfuzz-harness; true"; do
        AMOUNT=1000 run -0 honggfuzz "$command" good large good large
        assert_equal "${lines[*]}" "ok ok ok ok"
        [[ ! -s log ]]
        AMOUNT=1001 run -0 honggfuzz "$command" large
        grep -q "for a 5000-byte input: allocated 5005000 bytes" log
        rm log
    done
}

@test "honggfuzz: time doesn't add up, and a slow iteration is the one that dies" {
    export FUZZBUDGET_TIME=100ms
    WORK=us AMOUNT=30000 OUTSIDE=time run -0 honggfuzz "exec $TARGETS/honggfuzz-harness" good{,,,,,,,,,}
    refute_output --partial status
    WORK="time" run -0 honggfuzz "exec $TARGETS/honggfuzz-harness" good rows good
    assert_regex "${lines[*]}" "^ok status -6: .* ok$"
}

@test "honggfuzz: two defects get two stacks, and one defect one" {
    for build in harness asan; do
        WORK=two run -0 honggfuzz "exec $TARGETS/honggfuzz-$build" rows palette good rows
        assert_line --index 0 --regexp "^status -6: [0-9a-f]{3} "
        refute_line --index 1 "${lines[0]}"
        assert_line --index 3 "${lines[0]}"
        grep -q '#0 .* in read_rows' last-report
    done
}

@test "honggfuzz: defects differ even where their seven innermost frames are the same" {
    WORK=wrapped run -0 honggfuzz "exec $TARGETS/honggfuzz-harness" rows palette rows
    assert_equal "${lines[0]% *}" "${lines[1]% *}"
    refute_line --index 1 "${lines[0]}"
    assert_line --index 2 "${lines[0]}"
}

@test "honggfuzz: set-up meets no guard of depth, whose fault it would take for a crash" {
    export FUZZBUDGET_STACK=256K OUTSIDE=stack WORK=stack AMOUNT=1000 BAD_AMOUNT=1000000
    tracing="exec strace -E LD_PRELOAD=$LIB -o trace -e trace=none $TARGETS/honggfuzz-harness"
    LIB="" run -0 honggfuzz "$tracing" good good
    run -1 grep SIGSEGV trace
    LIB="" run -0 honggfuzz "$tracing" good rows
    grep -q "SUMMARY: fuzzbudget: stack" log
}

@test "honggfuzz: a program that is given a file is one execution, unless it asks for inputs" {
    WORK=bytes run -0 honggfuzz "exec $TARGETS/honggfuzz-harness /dev/fd/1021" good rows
    grep -q "input:   honggfuzz's test case" log
    rm log
    WORK=bytes ONCE=1 run -0 honggfuzz "exec $TARGETS/uninstrumented /dev/fd/1021" rows
    grep -q "uninstrumented over budget for a 2-byte input" log
    grep -q "request: malloc(1.0 GiB)" log
}

@test "honggfuzz: fuzzbudget-link.o works in a program that is started by a descriptor" {
    cc -D_GNU_SOURCE -o linked "$ROOT/tests/targets/misbehave.c" "$OUT/fuzzbudget-link.o"
    run /usr/bin/python3 -c 'import os; os.execve(os.open("linked", os.O_RDONLY), ["linked", "bytes"], {})'
    assert_tripped bytes
}

@test "honggfuzz itself is not guarded" {
    cp "$TARGETS/behave" honggfuzz
    run guarded ./honggfuzz bytes
    assert_quiet
}

@test "afl.rs: each iteration is guarded though no symbol is exported, with or without its loop" {
    run -0 nm -D "$TARGETS/afl-rs"
    refute_output --partial __afl
    export FUZZBUDGET_BYTES=10K FUZZBUDGET_BYTES_PER_BYTE=1100
    for SHARED in 1 0; do
        export SHARED
        fuzz_cleanly 1000 -- "$TARGETS/afl-rs"
        BAD_AMOUNT=100000000 fuzz_until_crash bytes -- "$TARGETS/afl-rs"
        assert_only_true_crashes
    done
    strip -o stripped "$TARGETS/afl-rs"
    SHARED=1 fuzz_without_crash 100 -- ./stripped
    grep -q "NOT guarded.*don't strip it" log
}

@test "afl.rs: replay charges one iteration, and names the harness's function" {
    printf bb >good
    printf ab >bad
    export BAD_AMOUNT=100000000
    run -0 fuzzbudget replay --bytes 0 --bytes-per-byte 1000 good -- "$TARGETS/afl-rs"
    refute_output --partial warning
    run -1 fuzzbudget replay --bytes 80M bad -- "$TARGETS/afl-rs"
    assert_output --regexp "allocated 100000000 bytes.*decode"
    run -1 fuzzbudget replay --bytes 80M bad -- "$TARGETS/afl-rs" @@
    strip -o stripped "$TARGETS/afl-rs"
    run -125 fuzzbudget replay --bytes 1M good -- ./stripped
    assert_output --regexp "NOT guarded.*stripped"
}

@test "afl.rs: two panics are two crashes, though one hook aborts for both" {
    printf 'panic in index' >index
    printf 'panic in name' >name
    RUST_BACKTRACE=1 run -1 fuzzbudget replay --bytes 1M index name -- "$TARGETS/afl-rs"
    assert_line --regexp "crash: SIGABRT.* in .*read_index"
    assert_line --regexp "crash: SIGABRT.* in .*read_name"
    assert_line "2 defects"
}

@test "a fuzzer whose boundaries can't be seen gets a warning in place of a finding" {
    CENTIPEDE_RUNNER_FLAGS=: run -0 guarded "$TARGETS/behave" bytes
    assert_output --regexp "NOT guarded.* Centipede"
    echo 'const char *crate = "libafl_bolts";' >crate.c
    for coverage in -fsanitize=fuzzer-no-link ""; do
        clang -D_GNU_SOURCE $coverage crate.c "$ROOT/tests/targets/misbehave.c" -o program
        run guarded ./program bytes
        [[ -z $coverage ]] || assert_output --regexp "^[^#]*NOT guarded.* LibAFL$"
    done
    assert_tripped bytes
}
