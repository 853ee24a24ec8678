#!/usr/bin/env bats
# fuzzbudget replay and calibrate
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load common
load afl

# A parser whose input is a list of behave's steps.
parser() {
    PARSER=(sh -c 'echo >>runs; exec "$0" $(cat "$1")' "$TARGETS/behave" @@)
    mkdir -p in
    for steps in "$@"; do echo "$steps" >"in/$steps"; done
}

@test "each kind of finding is listed, worst first, and a non-zero exit is none" {
    parser harmless exit=3 bytes time crash sleep-ms=60000
    run -1 fuzzbudget replay --time 100ms --json r.json --junit r.xml in -- "${PARSER[@]}"
    assert_line --index 0 --regexp 'SIZE +BYTES +RESIDENT +TIME +WRITTEN +BUDGET +VERDICT +INPUT'
    assert_line --regexp '^ +6 +1.0 GiB .* 400% +allocation +in/bytes +in request target.h'
    assert_line "6 inputs: 2 ok, 4 findings (1 allocation, 1 time, 1 hang, 1 crash)"
    assert_equal "$(jq -r '[.inputs[].verdict] | .[4:] | join(" ")' r.json)" "ok ok"
    assert_equal "$(jq -r '.inputs[] | select(.path == "in/crash") | .type' r.json)" SIGSEGV
    assert_equal "$(xmllint --xpath 'concat(count(//testcase), " ", count(//failure))' r.xml)" "6 4"
    run -0 fuzzbudget replay in/harmless in/exit=3 -- "${PARSER[@]}"
    run -0 fuzzbudget replay --quiet in/harmless in/exit=3 -- "${PARSER[@]}"
    assert_output "2 inputs: 2 ok, 0 findings"
}

@test "a near miss is measured again, and a clear one isn't" {
    parser request=2000000 request=5000000
    run -1 fuzzbudget replay --writable . --bytes 1M in/request=2000000 -- "${PARSER[@]}"
    # Each replay has one more run, which rules out the start-up.
    assert_equal "$(wc -l <runs)" 3
    run -1 fuzzbudget replay --writable . --bytes 1M in/request=5000000 -- "${PARSER[@]}"
    assert_equal "$(wc -l <runs)" 5
    run -0 fuzzbudget replay --writable . --bytes 1M in/request=2000000 -- sh -c 'cat; mkdir once && "$0" request=2000000' "$TARGETS/behave"
    assert_output --partial "over budget once, but not again"
}

@test "--twice says what differed" {
    parser harmless
    run -0 fuzzbudget replay --twice in -- cat
    run -1 fuzzbudget replay --twice in -- sh -c 'cat; echo $$'
    assert_output --partial "(stdout differed"
    run -1 fuzzbudget replay --twice --writable . in -- sh -c 'cat; mkdir once'
    assert_output --partial "(the exit status differed"
}

@test "a campaign replays with the command that fuzzed it, and the verdicts agree" {
    export OUTSIDE=bytes FUZZBUDGET_BYTES=8K WORK=per-byte AMOUNT=2000
    for target in driver loop-shared "loop-file @@" forkserver-deferred loop-asan; do
        read -ra words <<<"$target"
        start_fuzzer -E 500 -- "$TARGETS/${words[0]}" "${words[@]:1}"
        run -1 fuzzbudget replay --json r.json out -- "$TARGETS/${words[0]}" "${words[@]:1}"
        assert_equal "$(jq -r '.inputs[] | select(.verdict != "ok") | .path' r.json | sort)" "$(findings crashes)"
    done
}

@test "under clang's ASan a huge request stops at once, and a memory error is a crash" {
    parser harmless
    run -1 fuzzbudget replay --json r.json in -- "$TARGETS/allocate-clang-asan" malloc 68719476736
    assert_equal "$(jq -r '.inputs[0] | "\(.verdict) \(.bytes)"' r.json)" "allocation 68719476736"
    for compiler in gcc clang; do
        run -1 fuzzbudget replay in -- "$TARGETS/memory_error-$compiler-asan" overflow
        assert_output --regexp 'heap-buffer-overflow\)  in main memory_error.c'
    done
}

@test "odd file names stay text" {
    mkdir in
    touch -- 'in/a b,"c"' "in/<&'>" $'in/\xff\n' in/é -dash
    run -0 fuzzbudget replay --json r.json --junit r.xml in ./-dash -- cat @@
    assert_line --partial 'in/\xff\x0a'
    assert_equal "$(jq -r '[.inputs[] | select(.exit_status == 0)] | length' r.json)" 5
    assert_equal "$(jq -r '.inputs[].path_hex // empty' r.json)" 696e2fff0a
    assert_equal "$(xmllint --xpath 'count(//testcase[contains(@name, "<&")])' r.xml)" 1
}

@test "an empty or missing corpus, and an output that can't be written, are errors" {
    mkdir empty
    for command in replay calibrate; do
        run -125 fuzzbudget $command empty -- cat
        assert_output "fuzzbudget: empty holds no input"
        run -125 fuzzbudget $command missing -- cat
        assert_output --partial "can't read missing"
    done
    parser harmless
    run -125 fuzzbudget replay --json no/r.json in -- "${PARSER[@]}"
    [[ ! -e runs ]]
    run -125 fuzzbudget replay in -- "$TARGETS/behave-static"
}

@test "a request past the budget is granted, but can't be used beyond it" {
    parser touch-slowly=60000000
    run -1 fuzzbudget replay --bytes 16M --time none --json r.json in -- "${PARSER[@]}"
    run jq -e '.inputs[0] | .verdict == "allocation" and .resident_bytes < 40e6' r.json
    assert_success
    run -1 fuzzbudget replay --bytes 16M --time none --action log --json r.json in -- "${PARSER[@]}"
    run jq -e '.inputs[0].resident_bytes < 40e6' r.json
    assert_success
}

@test "calibrate fits no rate of time to small, quick inputs" {
    mkdir in
    for size in 1 3 9 40; do sized in/$size $size; done
    WORK=per-byte AMOUNT=1 run -0 fuzzbudget calibrate in -- "$TARGETS/uninstrumented" @@
    assert_line "export FUZZBUDGET_TIME_PER_MIB=1000ms"
}

@test "a flood of output takes no memory" {
    parser harmless
    flooded() { (ulimit -v 300000 && fuzzbudget replay -j1 --twice --written none --time 1m in -- sh -c 'cat; head -c 400M /dev/zero'); }
    run -0 flooded
}

@test "Ctrl-C leaves no process or file" {
    parser a b c
    mkdir tmp
    TMPDIR=$PWD/tmp env --default-signal=INT fuzzbudget replay -j2 --hang-after none --writable . --json r.json in -- \
        sh -c 'setsid sleep 4322 & touch ready; sleep 4322' 3>&- &
    until [[ -e ready ]]; do sleep 0.05; done
    kill -INT $!
    wait $! || status=$?
    assert_equal "$status" 130
    run -1 pgrep -f '^sleep 4322'
    assert_equal "$(find tmp -mindepth 1; find . -maxdepth 1 -name '*json' -o -name '.fuzz*')" ""
}

@test "calibrate finds the floor and the rate, and its file can be sourced or read" {
    mkdir in
    for size in 10 100 1000 10000 50000; do sized in/$size $size; done
    export WORK=per-byte AMOUNT=100
    run -0 fuzzbudget calibrate -o budget in -- "$TARGETS/uninstrumented" @@
    assert_output --partial "at least 3 times"
    assert_line "Bytes: 64K + 300 per input byte"
    assert_line --regexp "rate set by in/[0-9]+ "
    run -0 fuzzbudget replay --budget budget in -- "$TARGETS/uninstrumented" @@
    # shellcheck disable=SC1091
    source budget
    AMOUNT=400 run guarded "$TARGETS/uninstrumented" in/50000
    assert_tripped bytes
}

@test "calibrate points out outliers, and sizes that are too alike" {
    parser request={1,2,3,4,5}00000 request=90000000 crash
    run -0 fuzzbudget calibrate in -- "${PARSER[@]}"
    assert_line --regexp 'outlier, [0-9]+ times .*in/request=90000000'
    assert_output --partial "too alike"
    assert_output --partial "left out in/crash"
}

@test "a defect's replay line keeps the flags that its verdict depends on" {
    echo 2 >seconds
    run -1 fuzzbudget replay --hang-after 200ms --allow-unguarded seconds -- xargs -a @@ sleep
    line=$(sed -n 's/^ *replay: *//p' <<<"$output")
    assert_regex "$line" ' --allow-unguarded '
    eval "run -70 $line"
}
