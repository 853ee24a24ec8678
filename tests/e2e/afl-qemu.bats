#!/usr/bin/env bats
# AFL++'s QEMU and FRIDA modes: the real afl-fuzz, with tests/targets/emulator.c for the emulator.
# shellcheck disable=SC2030,SC2031 # each test has its own environment
# bats file_tags=fuzzer

load common
load afl

STOCK=$TARGETS/uninstrumented

# The libraries' constructors run in the reverse of this order.
install_emulator() {
    mkdir bin
    cat >bin/afl-qemu-trace <<END
#!/bin/sh
shift
LD_PRELOAD="$TARGETS/emulator.so \$AFL_PRELOAD" exec "\$@"
END
    chmod +x bin/afl-qemu-trace
    export AFL_PATH=$PWD/bin
}

@test "each child of the emulator's fork server is an execution, with its input's size" {
    install_emulator
    export WORK=per-byte FUZZBUDGET_BYTES=0 FUZZBUDGET_BYTES_PER_BYTE=1000
    AMOUNT=1000 fuzz_cleanly 300 -Q -- "$STOCK" @@
    AMOUNT=1000 fuzz_cleanly 300 -Q -- "$STOCK"
    WORK=bytes fuzz_until_crash bytes -Q -- "$STOCK" @@
    assert_only_true_crashes
    WORK="time" FUZZBUDGET_TIME=100ms fuzz_until_crash time -Q -t 5000 -- "$STOCK" @@
    assert_only_true_crashes
}

@test "a later entry point is noticed, and the time until then is charged" {
    install_emulator
    export AFL_ENTRYPOINT=0x1000
    WORK=fixed AMOUNT=1001 FUZZBUDGET_BYTES=1000 FUZZBUDGET_BYTES_PER_BYTE=0 run ! start_fuzzer -Q -E 10 -- "$STOCK" @@
    grep -q "allocated 1001 bytes" log
    WORK=slow AMOUNT=200000 FUZZBUDGET_TIME=50ms fuzz_until_crash time -Q -t 5000 -- "$STOCK" @@
    assert_only_true_crashes
}

@test "what can't be seen under an emulator gets a warning, and no finding" {
    install_emulator
    export WORK=bytes
    for variable in AFL_QEMU_PERSISTENT_ADDR AFL_QEMU_SNAPSHOT AFL_FRIDA_PERSISTENT_ADDR; do
        export "$variable=0x1000"
        fuzz_without_crash 100 -Q -- "$STOCK" @@
        assert_equal "$(grep -c "NOT guarded.*${variable:4:4}.*persistent mode" log)" 1
        unset "$variable"
    done
    WORK=output AMOUNT=1000 BAD_AMOUNT=1000 FUZZBUDGET_WRITTEN=0 FUZZBUDGET_WRITTEN_PER_BYTE=0 \
        fuzz_without_crash 100 -Q -- "$STOCK" @@
    assert_equal "$(grep -c "bytes written are NOT counted" log)" 1
}

@test "fuzz leaves the fork server to the emulator" {
    install_emulator
    printf bb >seed
    WORK=bytes AFL_BENCH_UNTIL_CRASH=1 run -1 fuzzbudget fuzz -i seed -o campaign --no-grow --duration 2m --afl-arg=-Q -- "$STOCK" @@
    refute_output --partial "allocation sites"
    assert_output --partial allocation-budget-exceeded
}

@test "a libFuzzer binary that a script runs for afl-fuzz crashes the script" {
    export WORK=bytes AFL_SKIP_BIN_CHECK=1 FUZZBUDGET_FORK_SERVER=1
    fuzz_until_crash bytes -t 5000 -- /bin/sh -c "$TARGETS/libfuzzer @@; true"
    assert_only_true_crashes
}
