#!/usr/bin/env bats
# With the bare preload: ways past the timer, and ways in which the library could harm a target.
# shellcheck disable=SC2016
# bats file_tags=platform

load common

BEHAVE=$TARGETS/behave

@test "the older signal functions don't stop the timer" {
    for how in sigignore sigblock sigset sysv; do
        run guarded TIME=50ms "$BEHAVE" lose-signal=$how time
        assert_tripped time
    done
}

@test "without its signal, time is judged at exit, _exit and exec" {
    for ending in exit=0 _exit=0 quick_exit=0 exec; do
        run guarded TIME=50ms "$BEHAVE" lose-signal=raw work-ms=150 $ending
        assert_tripped time
        assert_output --partial "found as the execution ended"
        run guarded TIME=5s "$BEHAVE" lose-signal=raw work-ms=20 $ending
        assert_quiet
    done
}

@test "without a timer, it says so and judges at the end" {
    untimed() { (ulimit -i 0 && exec env FUZZBUDGET_TIME=50ms LD_PRELOAD="$LIB" "$@"); }
    run untimed "$BEHAVE" work-ms=150
    assert_tripped time
    assert_output --partial "timer_create failed"
}

@test "children of clone, _Fork and syscall have a timer" {
    for how in clone _Fork syscall; do
        run -0 guarded TIME=50ms "$BEHAVE" child=$how time
        assert_line "child: signal 6"
        run -0 guarded TIME=5s "$BEHAVE" child=$how harmless
        assert_output "child: exit 0"
    done
}

# bats test_tags=plain
@test "time and bytes go on across exec, but an unguarded program's don't count" {
    run guarded TIME=300ms "$BEHAVE" work-ms=180 exec work-ms=180
    assert_tripped time
    run guarded BYTES=1000000 "$BEHAVE" request=600000 exec request=600000
    assert_tripped bytes
    assert_output --partial "allocated 1200000 bytes"
    FUZZBUDGET_TIME=300ms run "$BEHAVE" work-ms=400 run=execvpe env LD_PRELOAD="$LIB" "$BEHAVE" work-ms=20
    assert_quiet
}

@test "the size that an earlier program needed holds after exec, and the environment is as it was" {
    sized big 10000
    run guarded BYTES=1M "$BEHAVE" big request=5000000 run=execvpe "$BEHAVE"
    assert_quiet
    run -0 guarded "$BEHAVE" run=execvpe "$BEHAVE" print-environment
    assert_output --partial LD_PRELOAD=
    refute_output --partial __FUZZBUDGET
}

@test "a seccomp allow-list passes within budget, however long it sleeps, and trips past it" {
    for how in prctl syscall; do
        run guarded TIME=100ms "$BEHAVE" sandbox=$how harmless sleep-ms=300
        assert_quiet
        for kind in bytes time; do
            run guarded TIME=100ms "$BEHAVE" sandbox=$how $kind
            assert_failure
            assert_line "SUMMARY: fuzzbudget: ${kind/bytes/allocation}-budget-exceeded"
        done
    done
    run guarded TIME=1m "$BEHAVE" sandbox=unseen harmless
    # An old glibc doesn't tell whether there are threads, so there the clock is always read.
    [[ $(getconf GNU_LIBC_VERSION) < "glibc 2.32" ]] || assert_quiet
}

@test "a pending pthread_cancel loses no report" {
    run guarded "$BEHAVE" cancel bytes
    assert_tripped bytes
    run guarded TIME=100ms "$BEHAVE" cancel time
    assert_tripped time
    run -0 guarded ACTION=log "$BEHAVE" cancel bytes _exit=0
    assert_line "SUMMARY: fuzzbudget: allocation-budget-exceeded"
}

@test "the target's SIGURG handler outlives a vfork, and interrupts a read if it asks to" {
    run -0 guarded "$BEHAVE" vfork-resets urgent-interrupts
    run guarded TIME=100ms "$BEHAVE" vfork-resets time
    assert_tripped time
}

@test "a daemon that closes its stderr lets go of the pipe" {
    mkfifo pipe
    LD_PRELOAD=$LIB "$BEHAVE" close-stderr sleep-ms=60000 2>pipe >/dev/null 3>&- &
    run timeout 30 cat pipe
    kill $!
    assert_success
}

@test "a pass that several files have bought says so" {
    sized in.png 10
    sized out.jpg 10000
    run -0 guarded BYTES=1M "$BEHAVE" in.png out.jpg request=5000000
    assert_output --regexp "within budget only because several files .* --input"
    run guarded BYTES=1M "$BEHAVE" in.png out.jpg request=1000000
    assert_quiet
    run guarded BYTES=1M "$BEHAVE" out.jpg request=5000000
    assert_quiet
}

@test "page faults that took the time are named, and other time isn't put down to them" {
    run guarded TIME=200ms "$BEHAVE" page-faults
    assert_tripped time
    assert_output --regexp "note: +the kernel took .* page faults"
    run guarded TIME=200ms "$BEHAVE" time
    assert_tripped time
    refute_output --partial note:
}

@test "an empty line ends the stack, before the count of recursive frames" {
    run guarded "$BEHAVE" deep=bytes
    assert_tripped bytes
    assert_output --regexp $'\\)\n\n    and [0-9]+ recursive frames\n'
}
