#!/usr/bin/env bats
# Bytes written, stack depth and resident memory: in real parsers, beside other runtimes, and in the
# commands.
# shellcheck disable=SC2016,SC2154

load common

# One program for both: its input is "HOW AMOUNT" for writer, or "WHERE DEPTH" for recurse.
BY_INPUT=(sh -c 'read -r program how amount; exec "$0/$program" "$how" "$amount"' "$TARGETS")

make_corpus() {
    mkdir corpus
    echo "writer write 1000" >corpus/small
    echo "writer stdio 2000000" >corpus/flood
    echo "writer threads 3000000" >corpus/other-flood
    echo "recurse main 2000000" >corpus/deep
    echo "recurse main 3000000" >corpus/deeper
}

@test "zstd's and md4c's bombs trip at --written 16M wherever they go, and their twins don't" {
    make_cases
    for words in "zstd_runs zstd -dc" "md_reference_output $TARGETS/md-html"; do
        read -ra words <<<"$words"
        for redirection in ">/dev/null" ">out" "| wc -c"; do
            line="fuzzbudget run --written 16M --time none -- ${words[*]:1} $CASES/${words[0]}"
            run bash -o pipefail -c "ulimit -f 1000000; $line.bad.* $redirection"
            assert_failure 72
            run bash -o pipefail -c "$line.ok.* $redirection"
            assert_quiet
        done
    done
}

@test "RapidJSON's recursion trips at --stack 1M and is named, and its twin doesn't" {
    make_cases
    run fuzzbudget run --stack 1M --json result.json -- "$TARGETS/json-parse" "$CASES/json_depth.bad.json"
    assert_failure 73
    assert_line --regexp "^    recursion: [0-9]+ turns of .*rapidjson::GenericReader::ParseArray"
    run jq -e '.verdict == "stack" and .stack_bytes > .stack_bytes_allowed and .recursion.turns > 1000
               and any(.recursion.functions[]; . == "rapidjson::GenericReader::ParseValue")' result.json
    assert_success
    run fuzzbudget run --stack 1M -- "$TARGETS/json-parse" "$CASES/json_depth.ok.json"
    assert_quiet
}

@test "the processes of one execution are summed exactly, whether or not they are waited for" {
    for line in "$TARGETS/writer descendants AMOUNT" "$TARGETS/writer unawaited AMOUNT" \
        "$TARGETS/writer write 25000 | cat; ($TARGETS/writer exec \$((AMOUNT - 50000)); true); true"; do
        run fuzzbudget run --written 100000 --json result.json -- sh -c "exec >/dev/null; ${line/AMOUNT/100000}"
        assert_quiet
        assert_equal "$(jq .written result.json)" 100000
        run fuzzbudget run --written 100000 -- sh -c "exec >/dev/null; ${line/AMOUNT/100001}"
        assert_failure 72
    done
}

@test "a child's report isn't charged to the parent that waits for it" {
    run -0 fuzzbudget run --written 1000 --action log --log log --json result.json -- \
        sh -c "$TARGETS/writer after-report 1000 >/dev/null; true"
    assert_equal "$(jq .written result.json)" 1000
    grep -q allocation-budget-exceeded log
}

@test "with no limit, a real overflow is called one, in any thread and behind any handler" {
    ulimit -S -s 1024
    for where in main thread blocking-thread c11-thread handler; do
        run ! fuzzbudget run -- "$TARGETS/recurse" $where 100000000
        assert_line "SUMMARY: fuzzbudget: stack-overflow"
        assert_line --regexp "recursion: [0-9]+ turns of .*parse_array"
    done
    run fuzzbudget run -- "$TARGETS/recurse" frame 100000000
    assert_failure 139
    assert_line "SUMMARY: fuzzbudget: stack-overflow"
    run ! fuzzbudget run -- "$TARGETS/recurse-rust"
    assert_line "SUMMARY: fuzzbudget: stack-overflow"
    run ! fuzzbudget run --time none -- setarch -R "$TARGETS/recurse-gcc-thread" frame 100000000
    assert_line "SUMMARY: fuzzbudget: stack-overflow"
    run -139 fuzzbudget run -- "$TARGETS/recurse" null 5000
    assert_line "SUMMARY: fuzzbudget: SIGSEGV"
}

@test "the limit holds beside sanitizers, Rust and Python, and their own reports still come" {
    for build in {gcc,clang}-{address,thread}; do
        for where in main threads; do
            run fuzzbudget run --time none --stack 256K -- setarch -R "$TARGETS/recurse-$build" $where 200000
            assert_quiet
            run fuzzbudget run --time none --stack 256K -- setarch -R "$TARGETS/recurse-$build" $where 400000
            assert_failure 73
        done
        run ! fuzzbudget run --time none --stack 256K -- setarch -R "$TARGETS/recurse-$build" null 1
        assert_line --regexp "^SUMMARY: [A-Za-z]+Sanitizer: SEGV"
    done
    run fuzzbudget run --stack 256K -- "$TARGETS/recurse-rust"
    assert_failure 73
    assert_line --regexp "recursion: .*descend"
    run fuzzbudget run --time none --stack 256K -- /usr/bin/python3 -X faulthandler -c \
        'import json, sys; sys.setrecursionlimit(10**6); json.loads("[" * 9000)'
    assert_failure 73
}

@test "a harness is replayed from the very start of its iteration, though it never allocates" {
    printf a >bad
    printf b >good
    for WORK in output stack; do
        export WORK OUTSIDE=$WORK AMOUNT=200000 BAD_AMOUNT=300000
        for harness in forkserver forkserver-deferred loop-file loop-shared loop-lto loop-asan driver; do
            echo "$WORK in $harness"
            run -1 fuzzbudget replay --written 250000 --stack 256K --time none bad good -- "$TARGETS/$harness"
            assert_line "2 inputs: 1 ok, 1 finding (1 $WORK)"
        done
    done
}

@test "what was written before a crash is shown" {
    run -139 fuzzbudget run --written 1M --json result.json -- sh -c 'printf 12345 >/dev/null; kill -SEGV $$'
    assert_equal "$(jq -c '[.verdict, .written]' result.json)" '["crash",5]'
}

@test "replay shows both, and resident memory beside the bytes" {
    make_corpus
    run fuzzbudget replay --written 1M --stack 1M --time none --json result.json corpus -- "${BY_INPUT[@]}"
    assert_failure 1
    assert_line --index 0 --regexp '^ +SIZE +BYTES +RESIDENT +TIME +WRITTEN +STACK +BUDGET +VERDICT +INPUT$'
    assert_line "5 inputs: 1 ok, 4 findings (2 output, 2 stack)"
    run jq -e '.budget.stack_bytes == 1048576 and .summary.output == 2 and
               (.inputs[] | select(.path == "corpus/small") | .written == 1000 and .stack_bytes < 100000)' result.json
    assert_success
    run fuzzbudget replay --time none --written none --json result.json corpus -- "${BY_INPUT[@]}"
    assert_success
    run -1 grep -c 'written\|stack_bytes' result.json
    assert_output 0
}

@test "resident memory tells memory that is used from memory that is only requested" {
    run -71 fuzzbudget run --json untouched.json -- "$TARGETS/writer" after-report 0
    assert_line --regexp "^  memory:  1.0 GiB requested, and [0-9.]+ [KM]iB resident at the peak$"
    fuzzbudget run --time none --json touched.json -- dd if=/dev/zero of=/dev/null bs=12M count=1
    run jq -es '.[0].resident_bytes < 8e6 and .[1].resident_bytes > 12e6' untouched.json touched.json
    assert_success
    run guarded "$TARGETS/writer" after-report 0
    assert_tripped bytes
    assert_line --regexp "^  memory:  1.0 GiB requested, and [0-9.]+ [KM]iB resident at the peak$"
}

@test "triage gives one failure for each, also from shards, and the report draws them" {
    make_corpus
    flags=(--written 1M --stack 1M --time none)
    run fuzzbudget triage "${flags[@]}" -o whole corpus -- "${BY_INPUT[@]}"
    assert_failure 1
    run jq -c 'map([.failure.type, (.inducingInputs | length), .recursion.turns > 1000]) | sort' whole/failures.json
    assert_output '[["output-budget-exceeded",2,false],["stack-budget-exceeded",2,true]]'
    assert_equal "$(head -n 1 whole/inputs.csv)" path,size,bytes,time_ns,verdict,failure,resident_bytes,written,stack_bytes
    for shard in 1 2; do
        run -1 fuzzbudget triage "${flags[@]}" --shard $shard/2 -o parts corpus -- "${BY_INPUT[@]}"
    done
    run -1 fuzzbudget triage --merge parts
    assert_equal "$(jq -c 'map([.id, .written > 0, .recursion.functions]) | sort' parts/failures.json)" \
        "$(jq -c 'map([.id, .written > 0, .recursion.functions]) | sort' whole/failures.json)"
    fuzzbudget report whole page.html
    for words in "Bytes written against input size" "Stack depth against input size" "turns of <code>parse_"; do
        grep -qF "$words" page.html
    done
}

@test "a baseline that has an overflow under its signal's name still excuses it" {
    ulimit -S -s 1024
    mkdir corpus
    echo "recurse thread 100000000" >corpus/overflow
    run -1 fuzzbudget triage -o first corpus -- "${BY_INPUT[@]}"
    assert_equal "$(jq -r '.[0].failure.type' first/failures.json)" stack-overflow
    jq '.[0] |= (.id = "0123456789ab" | .failure = {type: "SIGSEGV", trace: []})' first/failures.json >old.json
    run fuzzbudget triage --baseline old.json -o second corpus -- "${BY_INPUT[@]}"
    assert_success
    echo "recurse main 100000000" >corpus/another
    run fuzzbudget triage --baseline old.json -o third corpus -- "${BY_INPUT[@]}"
    assert_failure 1
}

@test "calibrate proposes both as comments, and --all turns them on" {
    mkdir corpus
    echo "writer write 100000" >corpus/a
    echo "recurse lasting-thread 200000" >corpus/b
    run -0 fuzzbudget calibrate -o off.budget corpus -- "${BY_INPUT[@]}"
    assert_line --regexp '^# export FUZZBUDGET_WRITTEN=3[0-9]{2}K$'
    assert_line --regexp '^# export FUZZBUDGET_STACK=(590|600|610)K$'
    fuzzbudget calibrate --all --html page.html -o on.budget corpus -- "${BY_INPUT[@]}"
    grep -q "Stack depth against input size" page.html
    echo "writer write 1000000" >corpus/c
    echo "recurse main 1000000" >corpus/d
    run fuzzbudget replay --budget off.budget --time none corpus -- "${BY_INPUT[@]}"
    assert_success
    run -1 fuzzbudget replay --budget on.budget --time none corpus -- "${BY_INPUT[@]}"
    assert_line "4 inputs: 2 ok, 2 findings (1 output, 1 stack)"
}

@test "calibrate allows a coroutine its whole stack, and does without what it can't measure" {
    mkdir corpus
    echo "recurse coroutine 1000000" >corpus/a
    fuzzbudget calibrate --all -o budget corpus -- "${BY_INPUT[@]}"
    run fuzzbudget replay --budget budget --time none corpus -- "${BY_INPUT[@]}"
    assert_success
    run fuzzbudget calibrate corpus -- "$TARGETS/writer" without-descriptors
    assert_success
    assert_line "Written: no proposal, because it can't be measured in this target"
    run fuzzbudget calibrate --all corpus -- "$TARGETS/writer" without-descriptors
    assert_failure 125
}

@test "minimize keeps a finding of depth" {
    make_cases
    run fuzzbudget minimize --stack 64K --time none -i "$CASES/json_depth.bad.json" -o small -- "$TARGETS/json-parse" @@
    assert_success
    (($(wc -c <small) < 5000))
    assert_output --partial "bytes of stack (budget 65536)"
}
