#!/usr/bin/env bats
# Persistent mode and fork servers, under the real afl-fuzz.
# shellcheck disable=SC2030,SC2031,SC2153,SC2209
# bats file_tags=fuzzer

load common
load afl

LOOPS=(loop-shared loop-deferred loop-file "loop-file @@" "loop-file --in=@@" driver loop-lto loop-classic loop-asan loop-unexported)
SERVERS=(forkserver "forkserver @@" forkserver-deferred forkserver-hidden)

# each TARGETS... -- FUZZ_FUNCTION ARGUMENTS...
each() {
    local targets=() target words
    while [[ $1 != -- ]]; do
        targets+=("$1")
        shift
    done
    for target in "${targets[@]}"; do
        read -ra words <<<"$target"
        "${@:2}" -- "$TARGETS/${words[0]}" "${words[@]:1}"
        assert_only_true_crashes
    done
}

# bats test_tags=plain
@test "64 MiB of set-up and of teardown is not charged, across many restarts" {
    export OUTSIDE=bytes FUZZBUDGET_BYTES=1M FUZZBUDGET_BYTES_PER_BYTE=0 WORK=fixed AMOUNT=1048576 ROUNDS=20
    each "${LOOPS[@]}" loop-selective forkserver-deferred -- fuzz_cleanly 600
}

# bats test_tags=timed
@test "slow set-up and teardown are not charged, on either clock" {
    export OUTSIDE=time FUZZBUDGET_TIME=100ms ROUNDS=100
    each loop-shared loop-deferred -- fuzz_cleanly 300
    FUZZBUDGET_CLOCK=wall FUZZBUDGET_TIME=1s each loop-shared -- fuzz_cleanly 300
}

@test "1,000 bytes per input byte pass, with no floor at all" {
    export FUZZBUDGET_BYTES=0 WORK=per-byte AMOUNT=1000
    each "${LOOPS[@]}" -- fuzz_cleanly 3000
    each "${SERVERS[@]}" -- fuzz_cleanly 400
}

@test "2,000 bytes per input byte don't" {
    export FUZZBUDGET_BYTES=4K WORK=per-byte AMOUNT=2000
    assert_only_true_crashes() {
        assert_equal "$(find out -path '*/crashes/id*' -size -5c)" ""
    }
    each "${LOOPS[@]}" "${SERVERS[@]}" -- fuzz_until_crash bytes
}

@test "bytes written are exact in each iteration, and set-up's are left out" {
    export FUZZBUDGET_WRITTEN=10000 FUZZBUDGET_WRITTEN_PER_BYTE=0 WORK=output AMOUNT=10000 BAD_AMOUNT=10000
    OUTSIDE=output each "${LOOPS[@]}" forkserver-deferred -- fuzz_cleanly 500
    IN_CHILD=1 each loop-shared forkserver -- fuzz_cleanly 300
    export BAD_AMOUNT=10001
    each "${LOOPS[@]}" "${SERVERS[@]}" -- fuzz_until_crash output
    IN_CHILD=1 each loop-shared forkserver -- fuzz_until_crash output
    AFL_NO_FORKSRV=1 each forkserver -- fuzz_until_crash output
}

@test "depth is limited in each iteration, and not in set-up" {
    export FUZZBUDGET_STACK=256K WORK=stack AMOUNT=200000 BAD_AMOUNT=200000 OUTSIDE=stack
    each "${LOOPS[@]}" forkserver-deferred -- fuzz_cleanly 500
    export BAD_AMOUNT=300000
    each "${LOOPS[@]}" "${SERVERS[@]}" -- fuzz_until_crash stack
    AFL_NO_FORKSRV=1 each forkserver -- fuzz_until_crash stack
}

@test "1 ms an iteration never trips a 100 ms budget" {
    FUZZBUDGET_TIME=100ms WORK=us AMOUNT=1000 ROUNDS=100000 each loop-shared -- fuzz_cleanly 1000
}

# bats test_tags=plain
@test "a planted blow-up gives only true crashes" {
    WORK=bytes OUTSIDE=bytes FUZZBUDGET_BYTES=1M each loop-shared loop-selective "loop-file @@" driver -- fuzz_until_crash bytes
}

# The budget is 500 ms of CPU, and AFL++ kills at 1 s of wall time, so the target's share of a core
# decides which of them stops it. The campaign's length is in executions, which load doesn't change.
saves_endless_input() {
    AFL_BENCH_UNTIL_CRASH=1 start_fuzzer -E 300 "$@" || explain "afl-fuzz failed: $*"
    local saved
    mapfile -t saved < <(findings crashes && findings hangs)
    ((${#saved[@]})) || explain "nothing was saved: $*"
    if [[ -n $(findings crashes) ]]; then
        [[ $(findings crashes) == *sig:06* ]] || explain "no abort: $*"
        grep -q "SUMMARY: fuzzbudget: time-" log || explain "no report: $*"
    fi
    run -1 fuzzbudget replay "${saved[@]}" "$@"
    assert_line --regexp "^${#saved[@]} inputs?: 0 ok, ${#saved[@]} findings? \(${#saved[@]} time\)$"
}

@test "with no settings an endless loop is saved, as a crash or a hang, and replay reports it" {
    WORK=time each loop-shared forkserver -- saves_endless_input
}

@test "no fork server: -n and AFL_NO_FORKSRV" {
    export FUZZBUDGET_BYTES=4K WORK=per-byte
    assert_only_true_crashes() { :; }
    AMOUNT=1000 each "uninstrumented @@" uninstrumented -- fuzz_cleanly 200 -n
    AMOUNT=2000 each "uninstrumented @@" uninstrumented -- fuzz_until_crash bytes -n
    AFL_NO_FORKSRV=1 AMOUNT=1000 each forkserver -- fuzz_cleanly 200
    AFL_NO_FORKSRV=1 AMOUNT=2000 each forkserver -- fuzz_until_crash bytes
}

@test "the file of afl-fuzz -f is sized anew" {
    FUZZBUDGET_BYTES=0 WORK=per-byte AMOUNT=1000 fuzz_cleanly 1000 -f in.dat -- "$TARGETS/loop-file" in.dat
}

@test "a target that removes its input gets a warning, not crashes" {
    FUZZBUDGET_BYTES=0 WORK=per-byte AMOUNT=1000 REMOVE_INPUT=1 fuzz_without_crash 300 -- "$TARGETS/loop-file" @@
    assert_equal "$(grep -c 'input file is missing' log)" 1
}

@test "LD_PRELOAD on afl-fuzz guards the target and spares the fuzzer" {
    export PRELOAD_BY=LD_PRELOAD FUZZBUDGET_BYTES=64K FUZZBUDGET_TIME=100ms
    each loop-shared forkserver -- fuzz_cleanly 1000
    WORK=bytes each loop-shared -- fuzz_until_crash bytes
}

@test "a wrapper script and a fork before __AFL_INIT are not executions" {
    # shellcheck disable=SC2016
    printf '#!/bin/bash\nhere=$(dirname "$0")\nexec "%s"\n' "$TARGETS/forkserver-deferred" >wrapper
    chmod +x wrapper
    export AFL_SKIP_BIN_CHECK=1 AFL_DEFER_FORKSRV=1 __AFL_DEFER_FORKSRV=1 EARLY_FORK=1 FUZZBUDGET_BYTES=1000 FUZZBUDGET_BYTES_PER_BYTE=0
    fuzz_cleanly 200 -- ./wrapper
    WORK=bytes fuzz_until_crash bytes -- ./wrapper
}

@test "a bad setting stops afl-fuzz, and is in the log" {
    FUZZBUDGET_TIME=500 run start_fuzzer -E 100 -- "$TARGETS/loop-shared"
    assert_failure
    grep -q "FUZZBUDGET_TIME takes a duration" log
}

@test "the target's own futex wake resets nothing" {
    FUZZBUDGET_BYTES=1M FUZZBUDGET_BYTES_PER_BYTE=0 WORK=futex AMOUNT=1500000 each loop-shared -- fuzz_until_crash bytes
}

@test "a loop whose boundaries can't be seen gets a warning, not crashes" {
    export FUZZBUDGET_BYTES=1M WORK=fixed AMOUNT=500000
    fuzz_without_crash 500 -- "$TARGETS/loop-hidden"
    grep -q "NOT guarded: the boundaries" log
    AFL_OLD_CHILD_SYNC=1 fuzz_without_crash 500 -- "$TARGETS/loop-own-raise"
    assert_equal "$(grep -c 'NOT guarded: the boundaries' log)" 1
}

@test "a harness that never reaches its loop says that nothing was guarded" {
    SKIP_LOOP=1 fuzz_without_crash 100 -- "$TARGETS/loop-shared"
    assert_equal "$(grep -c 'ended before it reached __AFL_LOOP, so nothing was guarded' log)" 1
}

@test "CmpLog's process has no time limit, and the main one keeps its own" {
    WORK=time FUZZBUDGET_TIME=50ms fuzz_until_crash time -c "$TARGETS/loop-cmplog" -- "$TARGETS/loop-shared"
    assert_only_true_crashes
    __AFL_SHM_FUZZ_ID=0 __AFL_CMPLOG_SHM_ID=0 run guarded TIME=10ms "$TARGETS/behave" work-ms=100
    assert_quiet
}
