#!/usr/bin/env bats
# Under the commands, an "ok" is earned and a finding is real.
# shellcheck disable=SC2016,SC2154

load common

BEHAVE=$TARGETS/behave
STATIC=$TARGETS/behave-static

# judged STATUS VERDICT REPLAY_ARGUMENTS...: replays one input, which holds $INPUT. An empty one is
# for a target that reads nothing.
judged() {
    printf %s "${INPUT:-}" >in
    run "-$1" fuzzbudget replay --json r.json in "${@:3}"
    assert_equal "$(jq -r '.inputs[0].verdict' r.json)" "$2"
}

# refused WORDS COMMAND...
refused() {
    echo input >in
    run -125 fuzzbudget replay in -- "${@:2}"
    assert_output --partial "$1"
}

@test "time that the timer missed is a finding: at the end, in flight, and in unseen children" {
    for steps in "lose-signal=raw work-ms=300" "lose-signal=raw time" "child=shared work-ms=300" \
        "child=unseen work-ms=300" "child=unseen time"; do
        read -ra words <<<"$steps"
        judged 1 time --time 50ms -- "$BEHAVE" "${words[@]}"
    done
    run -70 fuzzbudget run --time 50ms -- "$BEHAVE" child=shared work-ms=300
    assert_output --partial "found from outside"
}

@test "many short processes, killed or not, are no finding" {
    judged 0 ok --time 200ms --hang-after 1m -- sh -c 'for i in 1 2 3 4 5 6; do "$0" work-ms=100; done' "$BEHAVE"
    judged 0 ok --time 200ms --hang-after 1m -- sh -c 'for i in $(seq 200); do sleep 9 & kill $!; done; wait'
}

@test "a process that can't join the record is refused" {
    local as_user=()
    ((EUID == 0)) || as_user=(--map-root-user)
    refused "never answered" unshare "${as_user[@]}" -i "$BEHAVE" bytes
    if ((EUID == 0)); then
        refused "never answered" setpriv --reuid nobody /bin/true
    fi
    judged 0 ok --allow-unguarded -- unshare "${as_user[@]}" -i "$BEHAVE" bytes
    jq -e '.inputs[0].incomplete' r.json
}

@test "an unguardable program is found, however it is started" {
    for how in execl execlp execle execvpe fexecve syscall system popen; do
        refused "statically linked" "$BEHAVE" run=$how "$STATIC" harmless
        judged 0 ok -- "$BEHAVE" run=$how "$BEHAVE" harmless
    done
    refused "lost LD_PRELOAD" "$BEHAVE" clearenv run=system "$BEHAVE"
    mkdir sub
    cp "$STATIC" sub/static
    refused "statically linked" sh -c 'cd sub && ./static'
    judged 0 ok -- sh -c 'PATH=/none:$PATH env ./missing; cd sub; env PATH=/a:/b:/bin true'
}

@test "resident memory that no request explains is refused, and a mapped file isn't" {
    run -125 fuzzbudget run --bytes 1M --time 20s -- "$BEHAVE" touch-uncounted=90000000
    assert_output --partial "was resident, but it requested only"
    truncate -s 200M sparse
    run -0 fuzzbudget run --bytes 20M --bytes-per-byte 0 --time 20s -- /usr/bin/python3 -c \
        'import mmap; f = open("sparse"); mmap.mmap(f.fileno(), 0, prot=1).find(b"x")'
}

@test "a large stack that is resident is not refused" {
    run -0 fuzzbudget run --bytes 1M --time 20s -- "$BEHAVE" touch-thread-stack=90000000
    run -0 fuzzbudget run --bytes 1M --time 20s -- prlimit --stack=100000000: "$BEHAVE" touch-stack=90000000
}

@test "the time that it takes to unwind a crash is not the target's" {
    ulimit -S -s 8192
    judged 1 crash --time 70ms -- "$BEHAVE" recurse=100000000
    run -139 fuzzbudget run --time 70ms -- "$BEHAVE" recurse=100000000
}

@test "a daemon is judged too, and one that stays is named" {
    judged 1 allocation -- "$BEHAVE" daemon sleep-ms=100 bytes
    judged 1 time --time 50ms -- "$BEHAVE" daemon time
    judged 0 ok --allow-unguarded -- "$BEHAVE" daemon sleep-ms=4323000
    judged 125 unjudged -- "$BEHAVE" daemon sleep-ms=4323000
    assert_output --partial "left behave running, which was killed"
    run -1 pgrep -f sleep-ms.4323000
    run -71 fuzzbudget run -- "$BEHAVE" daemon sleep-ms=100 bytes
}

@test "what run leaves in the background is named, and lives on" {
    mkfifo go
    run -0 fuzzbudget run -- sh -c '(read _ <go; "$0" bytes && touch survived) >/dev/null 2>&1 3>&- &' "$BEHAVE"
    assert_output --partial "goes on unguarded"
    echo >go
    timeout 30 sh -c 'until [ -e survived ]; do sleep 0.05; done'
}

@test "a user's addr2line is guarded, with a sanitizer's arguments too" {
    run -71 fuzzbudget run --bytes 1K --bytes-per-byte 0 -- addr2line -Cfe "$BEHAVE" 0x1000
    run guarded BYTES=1K BYTES_PER_BYTE=0 addr2line -Cfe "$BEHAVE" 0x1000
    assert_tripped bytes
    run -1 fuzzbudget run --bytes 100K --bytes-per-byte 0 -- "$TARGETS/memory_error-clang-asan" overflow
    assert_output --partial memory_error.c:
}

@test "run reports a crash, and its status passes through" {
    run -139 fuzzbudget run --json r.json -- "$BEHAVE" crash
    assert_line "ERROR: fuzzbudget: crash: SIGSEGV"
    assert_line --regexp '#[0-9] .* behave.c:|#[0-9] .*/behave.c:'
    assert_equal "$(jq -r '"\(.verdict) \(.signal)"' r.json)" "crash 11"
    run -1 fuzzbudget run --json r.json -- "$TARGETS/memory_error-gcc-asan" overflow
    assert_equal "$(jq -r .type r.json)" heap-buffer-overflow
    run -0 fuzzbudget run -- sh -c '"$0" crash; exit 0' "$BEHAVE"
    assert_output --partial "in a child process; the command itself exited with status 0"
    run -143 fuzzbudget run --json r.json -- sh -c 'kill $$'
    assert_output ""
    jq -e .incomplete r.json
    run -0 fuzzbudget run -- /usr/bin/python3 -c 'import signal; assert signal.getsignal(11) == signal.SIG_DFL'
}

@test "a command that never reads its input is unjudged" {
    INPUT=input
    judged 125 unjudged -- /usr/bin/python3 mistyped.py @@
    assert_output --partial "never read its input, and exited with status 2"
    judged 125 unjudged -- sh -c 'no-such-parser <"$0"' @@
    assert_output --partial "never read its input, and exited with status 127"
    judged 125 unjudged -- xmllint
    assert_output --partial "@@ gives it as a path"
    for reader in "cat @@" cat "cat /dev/stdin"; do
        read -ra words <<<"$reader"
        judged 0 ok -- "${words[@]}"
        refute_output --partial warning
    done
}

@test "ldd, which asks the loader, is not taken for an unguarded program" {
    judged 0 ok -- ldd "$BEHAVE"
}

@test "loose files beside queue/ and crashes/ are inputs, and a dangling link is passed over" {
    mkdir -p corpus/{queue,crashes,more}
    touch corpus/{queue/a,crashes/b,crashes/README.txt,loose,more/c,fuzzer_stats,plot_data}
    ln -s nowhere corpus/dangling
    run -0 fuzzbudget replay --json r.json corpus -- cat
    assert_output --partial "corpus/dangling is left out"
    assert_equal "$(jq -r '[.inputs[].path[7:]] | sort | join(" ")' r.json)" "crashes/b loose more/c queue/a"
}

@test "wrong unwind tables don't make a healthy target crash" {
    judged 0 ok --time 600ms -- "$BEHAVE" wrong-table-ms=450
    judged 1 time --time 50ms -- "$BEHAVE" wrong-table-ms=5000
}

@test "a seccomp allow-list passes within budget, and is not blamed for our own call" {
    for how in prctl syscall; do
        run fuzzbudget run --bytes 100K -- "$BEHAVE" sandbox=$how request=60000 count=1000000
        assert_quiet
        run -71 fuzzbudget run -- "$BEHAVE" sandbox=$how bytes
        run -70 fuzzbudget run --time 50ms -- "$BEHAVE" sandbox=$how time
    done
    refused "killed fuzzbudget's own library" "$BEHAVE" sandbox=unseen
    judged 1 crash -- "$BEHAVE" sandbox=prctl chdir
    assert_output --partial SIGSYS
}

@test "--twice doesn't charge the target for the pipe" {
    judged 0 ok --twice --written none --time 150ms -- dd if=/dev/zero bs=512K count=1600
    judged 1 nondeterministic --twice -- head -c 100000 /dev/urandom
    judged 1 time --twice --written none --time 50ms -- yes
}

# bats test_tags=timed
@test "a slow reader or writer, a stop and a terminal are no hang" {
    slowly_read() { fuzzbudget run --hang-after 300ms -- seq 200000 | (sleep 1.5 && wc -l); }
    run -0 slowly_read
    assert_output 200000
    run -0 fuzzbudget run --hang-after 300ms -- cat < <(echo a && sleep 1.5 && echo b)
    assert_output $'a\nb'
    run -70 fuzzbudget run --hang-after 300ms -- sleep 60 < <(sleep 5 3>&-)

    setsid fuzzbudget run --hang-after 2s -- sh -c 'touch ready; sleep 0.3; sleep 0.3' 3>&- &
    until [[ -e ready ]]; do sleep 0.02; done
    kill -STOP -- -$!
    sleep 3
    kill -CONT -- -$!
    wait $!

    echo input >in
    run -0 script -qec "fuzzbudget replay in -- sh -c 'cat; stty sane </dev/tty; true'" /dev/null
    run -0 script -qec "fuzzbudget run --hang-after 300ms -- head -n 1" /dev/null < <(sleep 1.5 && echo typed)
}

@test "when both budgets broke, bytes are the finding" {
    judged 1 allocation --time 200ms -- "$BEHAVE" work-ms=220 bytes
    for milliseconds in 5 20; do
        run -71 fuzzbudget run --time ${milliseconds}ms -- "$TARGETS/allocate-clang-asan" malloc 1000000000
    done
}

@test "OpenMP's spinning is named" {
    run -70 fuzzbudget run --time 50ms -- "$TARGETS/openmp"
    assert_output --partial "OMP_WAIT_POLICY=passive"
    OMP_WAIT_POLICY=PASSIVE run -70 fuzzbudget run --time 50ms -- "$TARGETS/openmp"
    refute_output --partial OpenMP
}

@test "a small __afl_prev_loc is not written past, and the loop is still charged alone" {
    run guarded LOOP_ONLY=1 "$TARGETS/small-runtime" bytes harmless
    assert_quiet
    run guarded LOOP_ONLY=1 "$TARGETS/small-runtime" harmless bytes
    assert_tripped bytes
}

@test "a name in __AFL_SHM_ID is not taken for a segment" {
    __AFL_SHM_ID=/afl_123_456 __FUZZBUDGET_PROFILE=none FUZZBUDGET_FORK_SERVER=1 \
        strace -o trace -e trace=shmat,shmctl -E LD_PRELOAD="$LIB" "$BEHAVE" harmless
    assert_equal "$(grep -c '^shmat' trace) $(grep -c IPC_STAT trace)" "1 0"
}
