#!/usr/bin/env bats
# The aids to hunting under afl-fuzz: feedback, the library's fork server, and the mutator.
# shellcheck disable=SC2030,SC2031 # each test has its own environment
# bats file_tags=fuzzer

load common
load afl

statistic() {
    awk -v name="$1" '$1 == name {print $3}' out/default/fuzzer_stats
}

# map_of TARGET: the edges that afl-showmap sees for the seeds, through the fork server
map_of() {
    rm -rf maps
    AFL_PRELOAD=$LIB FUZZBUDGET_LOG=$PWD/log afl-showmap -q -e -i seeds -o maps -- "$TARGETS/$1" >/dev/null 2>&1
    cat maps/*
}

@test "feedback adds slots after the real edges, which stay as they were" {
    mkdir seeds
    printf bb >seeds/seed
    export WORK=fixed AMOUNT=$((256 << 10)) FUZZBUDGET_BYTES=1M FUZZBUDGET_BYTES_PER_BYTE=0
    for target in loop-shared loop-lto loop-classic loop-asan forkserver; do
        without=$(map_of $target)
        with=$(FUZZBUDGET_FEEDBACK=1 map_of $target)
        # A quarter of the budget: ten octaves of eight steps, and the first of the next.
        assert_equal "$(head -n -81 <<<"$with")" "$without"
    done
    [[ ! -s log ]]
}

@test "with feedback the queue keeps inputs that use more, and stability is unharmed" {
    export WORK=per-byte AMOUNT=3000 FUZZBUDGET_BYTES=1G
    fuzz_cleanly 20000 -- "$TARGETS/loop-shared"
    plain=$(findings queue | wc -l) stability=$(statistic stability)
    FUZZBUDGET_FEEDBACK=1 fuzz_cleanly 20000 -- "$TARGETS/loop-shared"
    (($(findings queue | wc -l) > plain))
    after=$(statistic stability)
    ((${after%.*} >= ${stability%.*}))
}

@test "where feedback can't be had, it stays off and says so" {
    export FUZZBUDGET_FEEDBACK=1
    AFL_NO_FORKSRV=1 fuzz_without_crash 50 -- "$TARGETS/forkserver"
    grep "feedback is off, because there is no fork server" log
    FUZZBUDGET_BYTES=none fuzz_without_crash 50 -- "$TARGETS/forkserver"
    grep "feedback is off, because bytes have no limit" log
}

@test "a stock binary gets a fork server, a growing queue and true crashes" {
    export FUZZBUDGET_FORK_SERVER=1 AFL_SKIP_BIN_CHECK=1
    WORK=fixed AMOUNT=600000 FUZZBUDGET_BYTES=1M fuzz_cleanly 500 -- "$TARGETS/uninstrumented"
    assert_equal "$(statistic stability)" 100.00%
    WORK=futex AMOUNT=100 fuzz_cleanly 500 -- "$TARGETS/uninstrumented" @@
    (($(findings queue | wc -l) > 1))
    for work in bytes time; do
        WORK=$work FUZZBUDGET_TIME=50ms fuzz_until_crash $work -- "$TARGETS/uninstrumented" @@
        assert_only_true_crashes
    done
}

@test "the fork server leaves no child of a target that timed out" {
    cp "$TARGETS/behave" "spinner$$"
    FUZZBUDGET_FORK_SERVER=1 AFL_SKIP_BIN_CHECK=1 FUZZBUDGET_TIME=none WORK=system \
        COMMAND="ulimit -t 20; touch spun; ./spinner$$ time" start_fuzzer -t 300 -E 40 -- "$TARGETS/uninstrumented"
    [[ -e spun ]]
    timeout 5 sh -c "while pgrep -r R -x spinner$$; do sleep 0.1; done"
}

@test "the mutator pushes four fields together" {
    mkdir seeds
    printf 'GRID\0\0\0\0\24\0\24\0\24\0\24\0%016d' 0 >seeds/seed
    AFL_CUSTOM_MUTATOR_LIBRARY=$OUT/fuzzbudget-mutator.so fuzz_until_crash bytes -- "$TARGETS/volume"
    [[ $(findings crashes) == *op:hints* ]]
}
