#!/usr/bin/env bats
# The budget of bytes written, with a bare preload.
# shellcheck disable=SC2154
# bats file_tags=platform

load common

WAYS=(write writev stdio destructor threads descendants closing no-more-descriptors exec _exit)

# writes DESTINATION [SETTING=VALUE]... HOW AMOUNT: the floor is 100,000 bytes, and there is no rate.
writes() {
    local words=(WRITTEN=100000 WRITTEN_PER_BYTE=0 "${@:2:$#-3}" "$TARGETS/writer" "${@: -2}")
    if [[ $1 == pipe ]]; then
        guarded "${words[@]}" | cat >/dev/null
        return "${PIPESTATUS[0]}"
    fi
    guarded "${words[@]}" >"$1"
}

@test "exactly the allowance passes and one byte more doesn't, however and wherever it is written" {
    for destination in /dev/null file pipe; do
        for how in "${WAYS[@]}"; do
            echo "$how to $destination"
            run writes $destination "$how" 100000
            assert_quiet
            run writes $destination "$how" 100001
            assert_tripped output
            assert_output --partial "wrote 100001 bytes of output (budget 100000)"
        done
    done
}

@test "the allowance grows with the input, by 1,024 bytes for each unless that is set" {
    sized input 10
    run guarded WRITTEN=1K sh -c "exec $TARGETS/writer write 11264 >/dev/null" <input
    assert_quiet
    run guarded WRITTEN=1K sh -c "exec $TARGETS/writer write 11265 >/dev/null" <input
    assert_tripped output
    assert_line "  budget:  1 KiB + 1024 per input byte (FUZZBUDGET_WRITTEN, FUZZBUDGET_WRITTEN_PER_BYTE)"
}

# bats test_tags=plain
@test "a writer is stopped in flight, with its stack" {
    run writes file TIME=none slowly 0
    assert_tripped output
    assert_output --partial " in main ("
    refute_output --partial "as the execution ended"
    (($(wc -c <file) > 100000 && $(wc -c <file) < 5000000))
}

@test "the library's own lines and reports don't count" {
    run writes /dev/null ACTION=log VERBOSE=1 LOG=log after-report 100000
    assert_success
    assert_line "SUMMARY: fuzzbudget: allocation-budget-exceeded"
    assert_output --partial "100000 bytes of output (budget 100000)"
    refute_output --partial output-budget-exceeded
}

@test "ACTION=log reports once and goes on, and ACTION=fail aborts" {
    run writes file ACTION=log write 3000000
    assert_success
    assert_equal "$(grep -c output-budget-exceeded <<<"$output")" 1
    assert_equal "$(wc -c <file)" 3000000
    run writes file ACTION=fail write 100001
    assert_tripped output
}

@test "its ticks don't kill a target whose seccomp filter forbids them" {
    run ! guarded WRITTEN=1M TIME=100ms "$TARGETS/behave" sandbox=prctl time
    assert_line "SUMMARY: fuzzbudget: time-budget-exceeded"
    assert_output --partial "bytes written are judged only when an execution ends"
}

@test "while it is off, nothing is opened, timed or shown for it" {
    run strace -f -o calls env LD_PRELOAD="$LIB" FUZZBUDGET_VERBOSE=1 "$TARGETS/writer" threads 0
    assert_success
    refute_output --regexp 'output|stack'
    run grep -c 'timer_create\|/proc/self/io\|mincore\|GROWSDOWN\|SIGSEGV' calls
    assert_output 1
}

@test "without /proc/self/io it says that bytes written aren't counted" {
    run strace -o /dev/null -P /proc/self/io -e inject=openat:error=ENOENT \
        env LD_PRELOAD="$LIB" FUZZBUDGET_WRITTEN=0 "$TARGETS/writer" write 0
    assert_success
    assert_output --partial "bytes written are NOT counted in writer, because /proc/self/io can't be read"
}
