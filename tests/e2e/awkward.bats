#!/usr/bin/env bats
# Targets that get in the library's way. Each trips when it should, and not otherwise.
# bats file_tags=platform

load common

# holds_up STEP...: after these steps, both budgets still work.
holds_up() {
    run guarded "$TARGETS/behave" "$@" harmless
    assert_quiet
    run guarded "$TARGETS/behave" "$@" bytes
    assert_tripped bytes
    run guarded TIME=100ms "$TARGETS/behave" "$@" time
    assert_tripped time
}

@test "a SIGABRT handler that exits, jumps or allocates" {
    holds_up abort-exits
    holds_up abort-jumps
    holds_up abort-allocates
}

@test "all signals blocked, ignored or reset, also across exec" {
    holds_up block-all
    holds_up ignore-all
    holds_up reset-all
    holds_up block-all ignore-all exec
}

@test "the target's own alarm, SIGPROF and SIGURG" {
    holds_up own-timers
}

@test "a spin inside a handler that masks everything, or beside sigwait" {
    run guarded TIME=50ms "$TARGETS/behave" spin-in-handler
    assert_tripped time
    run guarded TIME=50ms CLOCK=wall "$TARGETS/behave" block-all sigwait=time
    assert_tripped time
}

@test "stderr closed" {
    holds_up close-stderr
}

@test "all descriptors closed or reused: the log has the report, the target's file doesn't" {
    for step in close-all reuse-all=own.txt; do
        rm -f log
        run guarded LOG=log "$TARGETS/behave" $step bytes
        assert_failure "$ABORTED"
        grep -q SUMMARY log
    done
    [[ -e own.txt && ! -s own.txt ]]
}

@test "stderr full" {
    mkfifo pipe
    # shellcheck disable=SC2016
    run guarded LOG=log sh -c 'exec "$0" fill-stderr bytes 2<>pipe' "$TARGETS/behave"
    assert_failure "$ABORTED"
    grep -q SUMMARY log
}

@test "a nearly spent stack" {
    run guarded "$TARGETS/behave" deep=bytes
    assert_tripped bytes
    assert_output --regexp 'and [0-9]+ recursive frames'
    run guarded TIME=50ms "$TARGETS/behave" deep=time
    assert_tripped time
}

@test "a spinning second thread is the one whose stack is shown, on either clock" {
    run guarded TIME=50ms "$TARGETS/behave" thread=time
    assert_tripped time
    assert_line --regexp '#0 .* in spin_forever'
    run guarded TIME=1s CLOCK=wall "$TARGETS/behave" thread=time
    assert_tripped time
    assert_line --regexp '#0 .* in spin_forever'
}

@test "threads that trip together give one report" {
    run guarded "$TARGETS/behave" racing-threads=bytes
    assert_tripped bytes
    assert_equal "$(grep -c ERROR <<<"$output")" 1
}

# bats test_tags=plain
@test "a forked child is guarded on its own, with threads about" {
    run guarded TIME=200ms "$TARGETS/behave" background fork=harmless fork=bytes fork=time
    assert_success
    assert_equal "$(grep ^child <<<"$output" | xargs)" "child: exit 0 child: signal 6 child: signal 6"
}

@test "a vfork child that trips leaves its parent guarded" {
    run guarded "$TARGETS/behave" vfork=harmless vfork=bytes harmless say=alive bytes
    assert_line "child: exit 0"
    assert_line "child: signal 6"
    assert_line alive
    assert_failure "$ABORTED"
}

@test "dlopen in a loop" {
    holds_up dlopen=20
    run guarded TIME=100ms BYTES=none "$TARGETS/behave" dlopen=100000000
    assert_tripped time
    run guarded TIME=none BYTES=100K "$TARGETS/behave" dlopen=100000000
    assert_tripped bytes
}

@test "a malloc in the executable is announced once, and time still counts" {
    run guarded LOG=log "$TARGETS/own-malloc" bytes
    assert_success
    assert_equal "$(grep -c 'WARNING: fuzzbudget: bytes are NOT counted' <<<"$output")" 1
    assert_equal "$(cat log)" "$output"
    run guarded TIME=50ms "$TARGETS/own-malloc" time
    assert_tripped time
}

@test "a preloaded shell's loop goes on after a crash" {
    # shellcheck disable=SC2016
    run guarded bash -c 'for how in bytes harmless bytes; do "$0" $how 2>/dev/null; echo "status $?"; done' "$TARGETS/behave"
    assert_success
    assert_equal "$(grep ^status <<<"$output" | xargs)" "status 134 status 0 status 134"
}
