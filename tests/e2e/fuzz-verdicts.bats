#!/usr/bin/env bats
# What a campaign's verdict rests on, with the real afl-fuzz of each version.
# shellcheck disable=SC2030,SC2031,SC2209
# bats file_tags=fuzzer

load common
load afl

campaign() {
    printf bb >seed
    run "-$1" fuzzbudget fuzz -i seed -o campaign --afl-arg=-s1 "${@:2}"
}

@test "a campaign that wasn't guarded stops, exits 125, and its report isn't green" {
    campaign 125 --duration 2m -- "$TARGETS/loop-hidden"
    assert_output --partial "NOT guarded"
    grep -q 'class="warning">.*NOT guarded' campaign/report.html
    run -1 grep 'class="good"' campaign/report.html
    run -0 fuzzbudget triage campaign
    assert_output --partial "warning: loop-hidden is NOT guarded"
    campaign 0 --duration 1s --allow-unguarded -- "$TARGETS/loop-hidden"
}

@test "crashes that aren't ours and don't reproduce exit 1, and suggest ASan" {
    for signal in 6 11; do
        rm -rf campaign
        WORK=late-crash AMOUNT=$signal AFL_BENCH_UNTIL_CRASH=1 campaign 1 --duration 2m -- "$TARGETS/loop-shared"
        assert_output --regexp "warning: AFL.. saved .* heap corruption.* ASan"
        run -1 grep 'class="good"' campaign/report.html
    done
    rm -rf campaign
    WORK=late-bytes AFL_BENCH_UNTIL_CRASH=1 campaign 0 --duration 2m -- "$TARGETS/loop-shared"
    assert_output --partial "did not reproduce"
    refute_output --partial "heap corruption"
}

@test "AFL_CRASH_EXITCODE is a crash, also in a later triage" {
    export WORK=exit AMOUNT=77
    AFL_CRASH_EXITCODE=77 AFL_BENCH_UNTIL_CRASH=1 campaign 1 --duration 2m -- "$TARGETS/forkserver" @@
    run -1 fuzzbudget triage campaign
    assert_output --partial exit-status-77
}

@test "AFL_INPUT_PLACEHOLDER and AFL_SHA1_FILENAMES change no result" {
    WORK=bytes AFL_INPUT_PLACEHOLDER=FILE AFL_SHA1_FILENAMES=1 AFL_BENCH_UNTIL_CRASH=1 \
        campaign 1 --duration 2m -- "$TARGETS/forkserver" FILE
    assert_output --regexp "[1-9][0-9]* in the queue, [1-9][0-9]* in crashes"
    assert_output --partial allocation-budget-exceeded
}

@test "a resume survives a change of --feedback" {
    for feedback in 1 0 1; do
        campaign 0 --duration 2s --feedback=$feedback -- "$TARGETS/loop-shared"
    done
}

@test "a libAFLDriver is reset whatever its arguments, and replayed without its set-up" {
    export OUTSIDE=bytes FUZZBUDGET_BYTES=200K WORK=fixed AMOUNT=100000
    fuzz_cleanly 3000 -- "$TARGETS/driver" -
    campaign 0 --duration 1s -- "$TARGETS/driver" -
    rm -r campaign
    if afl-fuzz -h | grep -q '++4\.04c'; then
        campaign 125 --duration 1s -- "$TARGETS/driver" @@
        assert_output --partial "drop @@"
    else
        fuzz_cleanly 3000 -- "$TARGETS/driver" @@
        campaign 0 --duration 1s -- "$TARGETS/driver" @@
    fi
    AMOUNT=300000 run -1 fuzzbudget replay seed -- "$TARGETS/driver" @@
}

@test "a persistent harness that loses the signal is still timed" {
    export FUZZBUDGET_TIME=50ms WORK=slow AMOUNT=200000 BLOCK_SIGNALS=1
    fuzz_until_crash time -t 5000 -- "$TARGETS/loop-shared"
    assert_only_true_crashes
    WORK=us AMOUNT=1000 FUZZBUDGET_TIME=100ms fuzz_without_crash 600 -- "$TARGETS/loop-shared"
}
