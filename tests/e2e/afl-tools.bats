#!/usr/bin/env bats
# AFL++'s other tools, process trees, and replaying in a shell.
# shellcheck disable=SC2030,SC2031,SC2209
# bats file_tags=fuzzer

load common
load afl

@test "afl-showmap, afl-tmin and afl-cmin" {
    export AFL_PRELOAD=$LIB WORK=bytes FUZZBUDGET_LOG=$PWD/log AFL_ALLOW_TMP=1
    mkdir inputs
    echo bbbb >inputs/good
    echo aaaaaaaaaaaaaaaaaaaaaaaa >inputs/bad
    afl-showmap -q -o map -- "$TARGETS/forkserver" inputs/good
    run afl-showmap -q -o map -- "$TARGETS/forkserver" inputs/bad
    assert_failure 2
    for target in forkserver loop-file; do
        : >log
        OUTSIDE=bytes FUZZBUDGET_BYTES=1M afl-tmin -i inputs/bad -o small -- "$TARGETS/$target" @@
        is_bad_input small
        (($(wc -c <small) < 5))
        grep -q 'for a 25-byte input' log
        : >log
        OUTSIDE=bytes FUZZBUDGET_BYTES=1M afl-showmap -q -i inputs -o "maps-$target" -- "$TARGETS/$target" @@ || true
        assert_equal "$(grep -o 'for a .* input' log)" "for a 25-byte input"
    done
    afl-cmin -i inputs -o corpus -- "$TARGETS/forkserver" @@
    assert_equal "$(cat corpus/*)" bbbb
}

@test "children that together exceed the budget are a crash, and apart from that none" {
    export FUZZBUDGET_BYTES=1M FUZZBUDGET_BYTES_PER_BYTE=0 WORK=children
    for target in loop-shared forkserver; do
        AMOUNT=340000 fuzz_cleanly 300 -- "$TARGETS/$target"
        AMOUNT=360000 fuzz_until_crash bytes -- "$TARGETS/$target"
        assert_only_true_crashes
    done
}

@test "programs that a harness runs are summed, and timed" {
    export FUZZBUDGET_BYTES=1M WORK=system
    COMMAND="$TARGETS/behave request=600000" fuzz_cleanly 200 -- "$TARGETS/loop-shared"
    COMMAND="$TARGETS/behave request=600000; $TARGETS/behave request=600000; true" \
        fuzz_until_crash bytes -- "$TARGETS/loop-shared"
    assert_only_true_crashes
    COMMAND="ulimit -t 2; $TARGETS/behave time; true" FUZZBUDGET_TIME=50ms \
        fuzz_until_crash time -t 5000 -- "$TARGETS/loop-shared"
}

@test "a child that outlives its iteration is charged to no other" {
    export FUZZBUDGET_BYTES=1M
    WORK=system COMMAND="(sleep 0.5; $TARGETS/behave bytes) &" ROUNDS=100000 \
        fuzz_without_crash 600 -- "$TARGETS/loop-shared"
    WORK=straggler AMOUNT=2000000 fuzz_without_crash 600 -- "$TARGETS/forkserver"
}

@test "a tar whose xz trips is a crash, and no shared memory is left" {
    make_cases
    mkdir seeds
    cp "$CASES/tar_child_xz.ok.tar.xz" seeds/seed
    cp "$CASES/tar_child_xz.bad.tar.xz" bad
    start_fuzzer -n -t 5000 -E 1 -- "$(command -v tar)" -tf @@
    cp bad seeds/seed
    run ! start_fuzzer -n -t 5000 -E 1 -- "$(command -v tar)" -tf @@
    grep -q "results in a crash" afl.txt
    grep -q "xz over budget for an\? $(wc -c <bad)-byte input" log
    rm seeds/seed
    WORK=system COMMAND="tar -tf $PWD/bad" fuzz_until_crash bytes -- "$TARGETS/loop-shared"

    __AFL_SHM_FUZZ_ID=0 run guarded printenv __FUZZBUDGET_RECORD
    assert_success
    run grep -E "^ *0 +$((16#${output%%:*})) " /proc/sysvipc/shm
    assert_failure 1
}

# bats test_tags=timed
@test "an orphan that trips signals nobody" {
    # The top process is gone when its child trips; its pid might be anyone's by then.
    __AFL_SHM_FUZZ_ID=0 run -0 strace -f -o trace -e trace=kill,rt_sigqueueinfo,pidfd_send_signal \
        env LD_PRELOAD="$LIB" sh -c "'$TARGETS/behave' sleep-ms=1000 bytes & sleep 0.3"
    assert_output --partial "behave over budget"
    run -1 grep -E 'kill\(|sigqueue|pidfd_send' trace
}

@test "a persistent harness in a shell is charged whole, and the message points to LOOP_ONLY" {
    OUTSIDE=bytes run guarded BYTES=1M "$TARGETS/loop-shared" <<<b
    assert_tripped bytes
    assert_output --partial FUZZBUDGET_LOOP_ONLY=1
}

@test "a libAFLDriver given a crash file trips, with LOOP_ONLY too" {
    echo a >crash
    for loop_only in 0 1; do
        WORK=bytes run guarded LOOP_ONLY=$loop_only "$TARGETS/driver" "$PWD/crash"
        assert_tripped bytes
    done
}

@test "LOOP_ONLY leaves other programs guarded" {
    echo a >crash
    for target in uninstrumented forkserver; do
        WORK=time run guarded LOOP_ONLY=1 TIME=50ms "$TARGETS/$target" crash
        assert_tripped time
    done
}

@test "LOOP_ONLY gives the fuzzer's verdict on a whole campaign" {
    export OUTSIDE=bytes FUZZBUDGET_BYTES=8K WORK=per-byte AMOUNT=2000
    local target file
    for target in loop-shared loop-deferred loop-file loop-lto driver forkserver-deferred; do
        start_fuzzer -E 1000 -- "$TARGETS/$target"
        [[ $(findings crashes) && $(findings queue) ]]
        for file in $(findings crashes); do
            run guarded LOOP_ONLY=1 "$TARGETS/$target" <"$file"
            assert_tripped bytes
        done
        for file in $(findings queue | grep -v .state); do
            run guarded LOOP_ONLY=1 "$TARGETS/$target" <"$file"
            assert_quiet
        done
    done
}

@test "a quiet iteration adds no system call" {
    # Every call that the library makes anywhere, but afl-fuzz doesn't make for each input.
    calls() {
        rm -rf out
        WORK=fixed AMOUNT=100000 ROUNDS=100000 FUZZBUDGET_TIME=1h AFL_PRELOAD=$1 strace -f -qq -o trace \
            -e trace='/stat|timer|clock|getpid|gettid|rt_sig' \
            afl-fuzz -i seeds -o out -s 1 -t 5000 -E 3000 -- "$TARGETS/loop-file" @@ >afl.txt 2>&1
        grep -v "^$(head -n 1 trace | cut -d' ' -f1) " trace | grep -c '^[0-9]* *[a-z_0-9]*('
    }
    mkdir seeds
    echo b >seeds/seed
    local with without
    without=$(calls "")
    with=$(calls "$LIB")
    echo "$with calls with the library, $without without"
    grep -q timer_create trace
    ((with - without < 1500))
}

@test "the target's own SIGSTOP resets nothing" {
    WORK=stop AMOUNT=1500000 FUZZBUDGET_LOOP_ONLY=1 FUZZBUDGET_BYTES=1M LD_PRELOAD=$LIB \
        "$TARGETS/loop-shared" <<<a 2>report 3>&- &
    local pid=$! fate=0
    until [[ $(cut -d' ' -f3 /proc/$pid/stat) == [TZ] ]]; do sleep 0.05; done
    kill -CONT $pid
    wait $pid || fate=$?
    assert_equal $fate "$ABORTED"
    grep -q "allocated 1500000 bytes" report
}
