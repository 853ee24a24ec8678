#!/usr/bin/env bats
# No command loses the user's files, input or work, or leaves a process behind.
# shellcheck disable=SC2016,SC2154

load common
load defects

export AFL_NO_AFFINITY=1
BEHAVE=$TARGETS/behave

contents() {
    find "$1" -type f -exec md5sum {} + | sort
}

await() {
    timeout 60 sh -c "until $1; do sleep 0.05; done"
}

@test "no command lets the target change an input or its neighbours" {
    plant in a g
    before=$(contents in)
    vandal=(sh -c '"$0" "$1"; for file in "${1%/*}"/*; do : >"$file"; done; rm "$1"; touch "$1.out"' "$DEFECTS" @@)
    run -1 fuzzbudget replay "${TIGHT[@]}" --twice in -- "${vandal[@]}"
    assert_line "8 inputs: 4 ok, 4 findings (4 allocation)"
    run -1 fuzzbudget triage "${TIGHT[@]}" -o out in -- "${vandal[@]}"
    run -0 fuzzbudget calibrate in -- "${vandal[@]}"
    run -0 fuzzbudget minimize "${TIGHT[@]}" -i in/a1 -o small -- "${vandal[@]}"
    run -0 fuzzbudget probe --executions 200 in/g1 -- "${vandal[@]}"
    run -0 fuzzbudget replay in -- sh -c 'cat; true >/dev/stdin; :'
    assert_equal "$(contents in)" "$before"
}

@test "fuzz keeps the seed of a target that replaces its input" {
    mkdir seeds
    echo text | gzip >seeds/a.gz
    before=$(contents seeds)
    run -0 fuzzbudget fuzz -i seeds -o out --duration 1s -- gunzip @@
    assert_equal "$(contents seeds)" "$before"
}

@test "the copy has the input's name and neighbours, also in a large folder, and starts clean" {
    mkdir -p top/in
    echo above >top/schema
    for count in 3 400; do
        for i in $(seq $count); do echo "$i" | gzip >"top/in/$i.gz"; done
        echo beside >top/in/.dtd
        echo mine >top/in/2.txt
        before=$(contents top)
        run -0 fuzzbudget replay --twice --json r.json top/in/*.gz -- sh -ec \
            'cd "${0%/*}"; cat .dtd ../schema; gunzip "$0"; [ "$(cat "${0%.gz}").gz" = "${0##*/}" ]; : >"${0%.gz}.txt"' @@
        assert_equal "$(jq -c '[.inputs[].exit_status] | unique' r.json)" "[0]"
        assert_equal "$(contents top)" "$before"
    done
}

@test "run takes from a pipe only what the target reads" {
    sized a 72
    loop() { printf 'a\na\na\n' | while read -r file; do fuzzbudget run -- "$BEHAVE" "$file" "$1" 2>&1; echo "status $?"; done; }
    run loop harmless
    assert_output $'status 0\nstatus 0\nstatus 0'
    run loop bytes
    assert_equal "$(grep -c 'for a 72-byte input.*(budget 268509184)' <<<"$output")" 3
    share() { seq 300000 | { fuzzbudget run -- dd bs=1 count=6 status=none && cat; } | cksum; }
    assert_equal "$(share)" "$(seq 300000 | cksum)"
}

@test "a pipe that the target reads is sized whole, also if it trips before the end" {
    echo 'import sys; sys.stdin.buffer.read(int(sys.argv[1])); bytes(int(sys.argv[2])); sys.stdin.buffer.read()' >s.py
    size=$((5000000 + $(wc -c <s.py)))
    for first in -1 10; do
        run -71 fuzzbudget run --time 20s -- /usr/bin/python3 s.py $first 9000000000 < <(head -c 5000000 /dev/zero)
        assert_output --partial "for a $size-byte input"
        run -0 fuzzbudget run --time 20s --json r.json -- /usr/bin/python3 s.py $first 4000000000 < <(head -c 5000000 /dev/zero)
        assert_equal "$(jq .size r.json)" $size
    done
    whole() { seq 1000000 | fuzzbudget run --bytes 1M --bytes-per-byte 1 -- sh -c 'head -c 9; "$0" request=6000000; cat' "$BEHAVE" | cksum; }
    assert_equal "$(whole)" "$(seq 1000000 | cksum)"
}

@test "a pipe that wasn't the input buys no budget" {
    sized a 72
    run -71 fuzzbudget run --bytes 1M -- "$BEHAVE" a request=5000000 < <(head -c 50000 /dev/zero)
    assert_output --partial "for a 72-byte input"
}

@test "a closed standard input stays closed" {
    closed() { "$@" cat <&-; }
    run -1 closed env
    run -1 closed fuzzbudget run --
}

@test "files are written though nobody reads the table" {
    mkdir in
    for i in $(seq 300); do : >"in/$(printf %0200d "$i")"; done
    fuzzbudget replay --json r.json --junit r.xml in -- true | head -n 1
    assert_equal "$(jq .summary.inputs r.json) $(grep -c '<testcase' r.xml)" "300 300"
}

@test "SIGQUIT and SIGKILL leave no target, fuzzer or scratch file" {
    mkdir tmp
    printf 'bb' >seed
    cp "$TARGETS/loop-shared" "harness$$"
    for signal in QUIT KILL; do
        for command in run "replay seed"; do
            : >ready
            # shellcheck disable=SC2086
            TMPDIR=$PWD/tmp env --default-signal=QUIT fuzzbudget $command --hang-after none --writable ready --input seed -- \
                sh -c 'echo >ready; exec sleep 4324' @@ 3>&- &
            await "[ -s ready ]"
            kill -$signal $!
            await "! pgrep -f '^sleep 4324'"
        done
        TMPDIR=$PWD/tmp fuzzbudget fuzz -i seed -o $signal -- "./harness$$" 3>&- &
        await "[ -e $signal/campaign/default/fuzzer_stats ]"
        kill -$signal $!
        await "! pgrep -f 'harnes[s]$$'"
    done
    await "rmdir tmp"
}

@test "fuzz ends when its messages can't be written, and leaves nothing running" {
    printf 'a\0' >seed
    cp "$DEFECTS" "parser$$"
    timeout 100 fuzzbudget fuzz -i seed -o out -- "./parser$$" @@ 2>&1 | true
    assert_equal "${PIPESTATUS[0]}" 141
    run -1 pgrep -f "parser$$"
}

@test "triage doesn't replace a campaign's results with those of other inputs" {
    plant in a
    plant other b
    run -1 fuzzbudget fuzz "${TIGHT[@]}" -i in -o out -- "$DEFECTS" @@
    cp out/failures.json before.json
    run -125 fuzzbudget triage -o out other -- "$DEFECTS" @@
    assert_output --partial "is a campaign"
    cmp out/failures.json before.json
    run -1 fuzzbudget triage -o out out other
    assert_line --partial "2 defects"
}

@test "a resume goes on from the queue though every seed is a finding" {
    printf 'a\0' >good
    printf 'a\xff' >bad
    AFL_BENCH_UNTIL_CRASH=1 run -1 fuzzbudget fuzz -i good -o out --duration 2m -- "$DEFECTS-afl" @@
    run -1 fuzzbudget fuzz -i bad -o out --duration 2s -- "$DEFECTS-afl" @@
    assert_output --partial "in the queue"
    refute_output --partial "nothing is fuzzed"
}

@test "a large seed takes no memory" {
    truncate -s 100M seed
    limited() { (ulimit -v 200000 && exec fuzzbudget "$@"); }
    run -0 limited fuzz -i seed -o out --duration 1s --no-hints -- "$TARGETS/uninstrumented" @@
}

@test "a FIFO that nobody has open is refused, and a live one is read" {
    mkfifo pipe
    printf 'a\x09' >in
    for words in "fuzz -i pipe -o out" "minimize -i pipe -o small" "replay --log pipe in" "replay --budget pipe in"; do
        # shellcheck disable=SC2086
        run -125 timeout -s KILL 30 fuzzbudget $words -- cat
        assert_output --partial pipe
    done
    run -1 fuzzbudget replay --budget <(sleep 1.5 && echo FUZZBUDGET_BYTES=1M) in -- "$DEFECTS" @@
}

@test "a target that writes to a neighbour in a large folder, or in a subfolder, changes a copy" {
    mkdir -p in/sub
    for i in $(seq 400); do echo "$i" >"in/$i"; done
    echo mine | tee in/index >in/sub/cache
    before=$(contents in)
    run -0 fuzzbudget replay in/1 in/2 -- sh -c 'cd "${0%/*}"; cat "$0"; : >index; : >sub/cache' @@
    assert_equal "$(contents in)" "$before"
}

@test "triage with a command that reads nothing leaves the campaign as it was" {
    plant in a g
    run -1 fuzzbudget fuzz "${TIGHT[@]}" -i in -o out --duration 1s -- "$DEFECTS" @@
    before=$(stable_part out)
    run -125 fuzzbudget triage out -- sh -c 'no-such-parser "$0"' @@
    assert_equal "$(stable_part out)" "$before"
}

# The first 2 MiB, which the pipes can hold, don't buy the request, so run must find the whole size.
@test "run says so when it has spooled more of a pipe than the target read" {
    run -0 fuzzbudget run --time 20s --bytes 20M --bytes-per-byte 100 -- /usr/bin/python3 -c \
        'import os; os.read(0, 10); bytes(600000000)' < <(head -c 10000000 /dev/zero && sleep 5)
    assert_output --partial "that part is gone"
}
