#!/usr/bin/env bats
# Inputs that pass are run in forks of a target that is slow to start, and no verdict may change by that.
# shellcheck disable=SC2030,SC2031 # each test has its own environment

load common

SLOW=$TARGETS/starts
HARNESS=$TARGETS/libfuzzer-starts

# fill COUNT [ENDING]: harmless inputs, some of which would hide a later blow-up in their own process
fill() {
    export STARTS=$PWD/starts
    mkdir -p corpus
    for ((i = 100; i < 100 + $1; i++)); do
        if ((i % 7)); then echo a; else echo m; fi >"corpus/$i${2:-}"
    done
}

# finds INPUT COMMAND...: that input is the one finding
finds() {
    : >starts
    run -1 fuzzbudget replay -j1 --time 5s --writable starts --json out.json corpus -- "${@:2}"
    assert_equal "$(jq -r '.inputs[] | select(.verdict != "ok") | .path' out.json)" "corpus/$1"
}

assert_few_starts() {
    (($(wc -l <starts) < 25)) || fail "it was started $(wc -l <starts) times"
}

@test "start-up is paid a few times, with a harness, a path and standard input" {
    fill 100
    echo b >corpus/190
    for command in "$HARNESS" "$SLOW @@" "$SLOW"; do
        # shellcheck disable=SC2086
        finds 190 $command
        assert_few_starts
    done
}

@test "an input that runs in a fork has the figures of a new process" {
    fill 40
    echo w | tee corpus/100 >corpus/130
    echo b >corpus/139
    for command in "$HARNESS" "$SLOW"; do
        finds 139 "$command" @@
        assert_few_starts
        run -0 jq '[.inputs[] | select(.path | test("/1[03]0$")) | .bytes] | max - min' out.json
        assert_output 0
    done
}

@test "each fork has the offsets, the alarm and the neighbours that a new process has" {
    fill 60
    echo bomb >corpus/150
    for habit in reads lists rings includes; do
        HABIT=$habit AMOUNT=50 finds 150 "$SLOW" @@
        assert_few_starts
    done
}

@test "a target whose forks could hide a blow-up is started afresh, and that is said" {
    fill 30
    echo b >corpus/125
    for case in "shares share memory" "writes writes files" "measures single process" \
        "pipes in a pipe" "connects a socket" "times lose a timer"; do
        HABIT=${case%% *} finds 125 "$SLOW" @@
        assert_line --regexp "started afresh for each input, because .*${case#* }"
    done
}

@test "once a fork and a new process disagree, what forks have passed is run again" {
    fill 140
    echo b >corpus/150
    for input in corpus/2*; do echo w >"$input"; done
    HABIT=idles finds 150 "$HARNESS"
    assert_line --partial "a fork of it doesn't do what a new process does"
}

@test "an input keeps its name's ending, and the files that are named after it" {
    fill 30 .gz
    echo b | tee corpus/120.gz >corpus/125x.tar.gz
    HABIT=by-ending finds 125x.tar.gz "$SLOW" @@
    touch corpus/120.gz.idx
    HABIT=indexed finds 120.gz "$SLOW" @@
}

@test "minimize keeps the defect, though most candidates run in forks" {
    fill 0
    : >starts
    seq 100 | head -c 111 >large
    HABIT=whole run -0 fuzzbudget minimize --time 5s --writable starts -i large -o small -- "$HARNESS"
    assert_line --regexp "in [0-9]{3,} runs"
    assert_few_starts
}
