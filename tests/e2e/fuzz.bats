#!/usr/bin/env bats
# fuzzbudget fuzz, with the real afl-fuzz.

load common
load defects

export AFL_NO_AFFINITY=1

# Ends at the first crash, so that a busy machine only takes longer.
fuzz_to_crash() {
    AFL_BENCH_UNTIL_CRASH=1 run -1 fuzzbudget fuzz -o out --duration PT2M --afl-arg=-s1 "$@"
}

seed() {
    mkdir -p seeds
    printf '%b' "$2" >"seeds/$1"
}

@test "a campaign finds, triages, resumes and loses nothing" {
    seed good 'a\0'
    seed bad 'd\x09'
    fuzz_to_crash -i seeds --bytes 1M --time 10s -- "$TARGETS/defects-afl" @@
    assert_line --partial "seeds/bad is kept as a finding"
    assert_output --partial read_rows
    ls out/{failures.json,summary.json,coverage.csv,inputs.csv,report.html}
    grep -q '^AFL_HANG_TMOUT=23000$' out/campaign/default/fuzzer_setup
    saved() { find out -path '*/crashes*/id*' -exec md5sum {} + | cut -c1-32 | sort -u; }
    before=$(saved)
    [[ -n $before ]]
    run -1 fuzzbudget fuzz -o out --duration 2s -- "$TARGETS/defects-afl" @@
    assert_line --partial "resuming"
    assert_equal "$(comm -23 <(echo "$before") <(saved))" ""
    run -125 fuzzbudget fuzz -o out --afl-arg=-xmissing -- true
    run -1 fuzzbudget replay out/failing-seeds -- "$TARGETS/defects-afl" @@
    run -1 env -C / fuzzbudget triage "$PWD/out"
    assert_equal "$(jq .budget.bytes out/summary.json)" 1048576
}

@test "Ctrl-C ends the fuzzing, triages, and leaves nothing behind" {
    seed good bb
    mkdir tmp
    cp "$TARGETS/loop-shared" "harness$$"
    TMPDIR=$PWD/tmp fuzzbudget fuzz -i seeds -o out -j2 -- "./harness$$" >said 2>&1 3>&- &
    pid=$!
    timeout 60 sh -c 'until [ -e out/campaign/secondary-1/fuzzer_stats -a -e out/campaign/default/is_main_node ]; do sleep 0.1; done'
    run -125 fuzzbudget fuzz -o out -- "./harness$$"
    assert_output --partial "another campaign is running"
    kill -INT $pid
    wait $pid
    grep "0 defects" said
    run -1 pgrep -f "harness$$"
    rmdir tmp
}

@test "when an instance is killed, what it found is still triaged" {
    seed good 'a\0'
    fuzzbudget fuzz -i seeds -o out --duration 2m -- "$TARGETS/defects-afl" @@ >said 2>&1 3>&- &
    pid=$! fate=0
    timeout 60 sh -c 'until ls out/campaign/default/crashes/id*; do sleep 0.1; done' >/dev/null 2>&1
    kill -KILL "$(pgrep -P $pid -x afl-fuzz)"
    wait $pid || fate=$?
    assert_equal $fate 125
    grep "afl-fuzz failed with status 137" said
    jq -e 'length > 0' out/failures.json
}

@test "a custom mutator from the environment, and a dictionary, reach afl-fuzz" {
    seed good nothing
    echo '"word"' >words.dict
    AFL_CUSTOM_MUTATOR_LIBRARY=$TARGETS/gesture-mutator.so fuzz_to_crash -i seeds --afl-arg -x --afl-arg words.dict -- "$TARGETS/gestures"
    grep -E '^DOWN.*MOVE.*MOVE.*UP' "$(jq -r '.[0].smallestInput' out/failures.json)"
    grep -q 'words.dict' out/logs/default.log
}

@test "a binary with no instrumentation is fuzzed, and it says so" {
    seed good 'a\0'
    for program in "$TARGETS/defects" ./script; do
        printf '#!/bin/sh\n"%s" "$@"\n' "$TARGETS/defects" >script
        chmod +x script
        rm -rf out
        fuzz_to_crash -i seeds -- "$program" @@
        assert_line --partial "has no AFL++ instrumentation"
    done
}

@test "what can't be fuzzed is refused with the cause" {
    seed good 'a\0'
    run -125 fuzzbudget fuzz -i seeds -o out -- "$TARGETS/behave-static"
    assert_output --partial "statically linked"
    run -125 fuzzbudget fuzz -i seeds -o out --duration P1Y -- true
    assert_output --partial "--duration takes"
    run -125 fuzzbudget fuzz -i seeds -o out --afl-arg=-xmissing -- "$TARGETS/defects-afl" @@
    assert_output --regexp "missing.*afl-fuzz failed"
    seed good 'a\xff'
    run -1 fuzzbudget fuzz -i seeds -o other -- "$TARGETS/defects-afl" @@
    assert_line --partial "nothing is fuzzed"
    assert_line "1 input: 1 finding, 1 defect"
}

@test "a campaign folder of the first format version opens whole" {
    mkdir -p out/campaign/default/{queue,crashes} out/failing-seeds
    printf 'a\1' >out/campaign/default/queue/id:000000,time:0,orig:id:000007,time:40
    printf 'b\1' >out/failing-seeds/0badc0de-seed
    echo 'export FUZZBUDGET_BYTES=1M' >out/campaign.budget
    echo '{"schema_version": 1, "command": ["./defects", "@@"], "directory": "'"$TARGETS"'",
        "subject": "S", "label": "L", "duration_ms": 9000}' >out/campaign.json
    run -1 script -qec "fuzzbudget triage out" /dev/null <<<y
    run jq -c '[.configuration[], .frameworkClassName, .numberOfUniqueFailures]' out/summary.json
    assert_output '["S",9000,"L",2]'
    assert_equal "$(jq -c 'map(.firstTime)' out/failures.json)" "[0,40]"
    sed -i 's/"schema_version": 1/"schema_version": 2/' out/campaign.json
    run -125 fuzzbudget triage out
    assert_output --partial "from a later release"
}
