#!/usr/bin/env bats
# fuzzbudget triage and minimize.

load common
load defects

whole_groups() {
    local kind
    for kind in "$@"; do echo "${kind}1 ${kind}2 ${kind}3 ${kind}4"; done
}

@test "six planted defects give six groups, in every build" {
    plant in a b c d e f g
    for build in -stripped -afl -O0 -O2 ""; do
        run -1 fuzzbudget triage "${TIGHT[@]}" -o out in -- "$DEFECTS$build" @@
        assert_line "28 inputs: 24 findings, 6 defects"
        assert_equal "$(groups out)" "$(whole_groups a b c d e f)"
    done
    run jq -r '.[].failure.trace | map(.methodName) - ["request"] | join(" ")' out/failures.json
    for trace in "xmalloc read_table" "xmalloc read_names" "xmalloc arena_take read_nodes" read_rows read_value find_duplicates; do
        assert_line "$trace main"
    done
    run jq -c '[.[].failure.trace[] | keys] | unique' out/failures.json
    assert_output '[["declaringClass","fileName","lineNumber","methodName"]]'
}

@test "ids don't depend on the run, -j, the folder or the program's name" {
    plant in a c d e f
    cp "$DEFECTS" renamed
    run -1 fuzzbudget triage "${TIGHT[@]}" -j1 -o one in -- "$DEFECTS" @@
    run -1 fuzzbudget triage "${TIGHT[@]}" -j4 -o four in/*[34] -- ./renamed
    assert_equal "$(jq '.[].id' four/failures.json)" "$(jq '.[].id' one/failures.json)"
}

@test "crashes, stack overflows and ASan's reports are grouped, with stacks" {
    plant in x y z
    run -1 fuzzbudget triage --time 20s -o out in -- "$DEFECTS-asan" @@ crash
    assert_equal "$(groups out)" "$(whole_groups x y z)"
    run jq -r '.[].failure | "\(.type) \(.trace[0].methodName)"' out/failures.json
    assert_line "heap-buffer-overflow overrun"
    assert_line "stack-overflow read_value"
    run -1 fuzzbudget triage --time 20s -o out in -- "$DEFECTS" @@ crash
    assert_equal "$(groups out)" "$(whole_groups x y)"
}

@test "each failure's command replays it from any folder, whatever the input's name" {
    mkdir in elsewhere
    printf 'a\x05' >$'in/-it\'s, "odd" \xff'
    cp "$DEFECTS" "my parser"
    for argument in @@ ""; do
        run -1 fuzzbudget triage "${TIGHT[@]}" -o out in -- "./my parser" $argument
        run -71 env -C elsewhere bash -c "$(jq -r '.[0].replay' out/failures.json)"
        assert_output --partial "2-byte input"
    done
}

@test "with a baseline only new failures exit 1, also after lines have moved" {
    plant in a b
    run -1 fuzzbudget triage "${TIGHT[@]}" -o old in -- "$DEFECTS" @@
    (echo && cat "$ROOT/tests/targets/defects.c") >defects.c
    cc -O1 -g "-I$ROOT/tests/targets" -o edited defects.c
    run -0 fuzzbudget triage "${TIGHT[@]}" -o new --baseline old/failures.json in -- ./edited @@
    plant in c
    run -1 fuzzbudget triage "${TIGHT[@]}" -o old --baseline old/failures.json in -- "$DEFECTS" @@
    assert_line "1 not in the baseline"
    echo '{}' >bad.json
    run -125 fuzzbudget triage --baseline bad.json in -- "$DEFECTS"
    assert_output --partial "bad.json is not an array of failures"
}

@test "an AFL++ folder gives its command, times and coverage, and what doesn't reproduce" {
    mkdir -p afl/default/{queue,crashes,hangs}
    printf 'g0' >afl/default/queue/id:000000,time:0,execs:0,orig:id:9,sig:06,time:77
    printf 'e\0\4' >afl/default/queue/id:000001,src:000000,time:1500,execs:9
    printf 'a\377' >afl/default/crashes/id:000000,sig:06,src:000000,time:2500,execs:9
    printf 'g1' >afl/default/hangs/id:000000,src:000000,time:3000,execs:9
    echo words >afl/default/crashes/README.txt
    printf '# relative_time, edges_found\n4, 9\n5' >afl/default/plot_data
    run -125 fuzzbudget triage -o out afl
    assert_output --partial "give the command after --"
    printf '%s\n' "$DEFECTS-afl" cur.bin >afl/default/cmdline
    echo 'command_line : afl-fuzz -f cur.bin -- parser cur.bin' >afl/default/fuzzer_stats
    run -125 fuzzbudget triage -o out afl
    assert_output --partial "add: -- $DEFECTS-afl @@"
    # shellcheck disable=SC2016
    run -1 bash -o pipefail -c 'script -qec "NO_COLOR=1 fuzzbudget triage -o out afl >printed" /dev/null <<<y | tr -d "\r"; status=$?; cat printed; exit $status'
    assert_line --partial "own command: $DEFECTS-afl @@"
    assert_line --regexp "^did not reproduce: .*/hangs/id:000000"
    assert_line --partial "; 1 did not reproduce"
    assert_equal "$(jq '.[0].firstTime' out/failures.json)" 2500
    assert_equal "$(cut -d, -f1 out/coverage.csv | xargs)" "time 0 1500"
    run jq -c '[.configuration, .frameworkClassName, .totalSavedInputs, .totalBranches > .numberOfCoveredBranches]' out/summary.json
    assert_output '[{"testClassName":"defects-afl","duration":4000},"AFL++",4,true]'
}

@test "a source-coverage build gives coverage for each file" {
    plant in g
    run -0 fuzzbudget triage -o out --coverage-build "$DEFECTS-coverage" in -- "$DEFECTS" @@
    run grep 'defects.c,' out/source-coverage.csv
    assert_output --regexp 'defects.c,[1-9][0-9],[0-9]+,[0-9]+,[0-9]+,1,[0-9]+$'
    run -125 fuzzbudget triage -o out --coverage-build "$DEFECTS" in -- "$DEFECTS" @@
    assert_output --partial "wrote no profile"
}

@test "merged shards equal the unsharded result, and a missing or foreign one is named" {
    plant in a b e g
    printf 'b\5' >$'in/\xff'
    shard() {
        run fuzzbudget triage "${TIGHT[@]}" -o parts --shard "$@" in -- "$DEFECTS-afl" @@
    }
    run -1 fuzzbudget triage "${TIGHT[@]}" -o whole in -- "$DEFECTS-afl" @@
    shard 1/3
    shard 3/3
    run -125 fuzzbudget triage --merge parts
    assert_output --partial "shard 2/3 is missing"
    shard 2/3 --bytes 2M
    run -125 fuzzbudget triage --merge parts
    assert_output --partial "2-of-3.json is of other inputs"
    cp parts/shards/{1,2}-of-3.json
    run -125 fuzzbudget triage --merge parts
    truncate -s 100 parts/shards/2-of-3.json
    run -125 fuzzbudget triage --merge parts
    assert_output --regexp "2-of-3.json:[0-9]+ is not valid JSON"
    shard 2/3
    run -1 fuzzbudget triage --merge parts
    assert_equal "$(stable_part parts)" "$(stable_part whole)"
    shard 4/3
    assert_failure 125
}

@test "minimize keeps the same failure, and the original" {
    (printf 'b\x01' && yes a | head -c 500) >big
    cp big copy
    run -0 fuzzbudget minimize "${TIGHT[@]}" -i big -o small -- "$DEFECTS" @@
    assert_equal "$(od -An -tx1 small)" " 62 01"
    cmp big copy
    run -125 fuzzbudget minimize "${TIGHT[@]}" -i big -o ./big -- "$DEFECTS" @@
    assert_output --partial "would overwrite big"
    run -125 fuzzbudget minimize -i big -o other -- "$DEFECTS" @@
    assert_output --partial "within the budget"
}

@test "minimize works on a stock binary, even one that removes its input" {
    make_cases
    run -0 fuzzbudget minimize -i "$CASES/xz_dict.bad.xz" -o small.xz -- xz -df @@
    (($(wc -c <small.xz) < 40 && $(wc -c <"$CASES/xz_dict.bad.xz") == 72))
    run -71 fuzzbudget run -- xz -t small.xz
}

@test "what minimize writes is over its budget by a margin" {
    sized big 3000
    WORK=per-byte AMOUNT=1000 run -0 fuzzbudget minimize --bytes 100000 --bytes-per-byte 0 -i big -o small -- "$TARGETS/uninstrumented" @@
    assert_equal "$(wc -c <small)" 113
    sized big 105
    WORK=per-byte AMOUNT=1000 run -0 fuzzbudget minimize --bytes 100000 --bytes-per-byte 0 -i big -o small -- "$TARGETS/uninstrumented" @@
    assert_output --partial "only just over its budget"
    assert_equal "$(wc -c <small)" 105
}
