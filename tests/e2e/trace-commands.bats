#!/usr/bin/env bats
# --trace: real decoders, and each command.

load common
load defects
load trace

@test "without the flag, the refusal names it" {
    for target in "$PAGES"-{static,musl} "$TARGETS/go-decode"; do
        run -125 fuzzbudget run -- "$target"
        assert_output --partial "guard it with --trace"
    done
    run -125 fuzzbudget fuzz --trace --afl-arg=-s1 -i . -o out -- "$PAGES-static"
    assert_output --partial "a fuzzer can't run under --trace"
}

@test "Go's decoders: each bad image trips in its own decoder, and no twin does" {
    make_cases
    for build in decode stripped external; do
        run -1 fuzzbudget replay --trace --time 20s --json out.json "$CASES"/{png,gif,jpeg}_dims.* -- "$TARGETS/go-$build" @@
        assert_line "6 inputs: 3 ok, 3 findings (3 allocation)"
        assert_line "3 defects"
        assert_line --regexp "place: .*png::decoder::readImagePass"
        assert_line --regexp "place: .*gif::decoder::newImageFromDescriptor"
        assert_line --regexp "place: .*jpeg::decoder::makeImg"
        assert_equal "$(jq -c '[.inputs[].traced] | unique' out.json)" "[true]"
    done
    traced 0 -- "$TARGETS/go-decode" "$CASES/png_dims.ok.png"
    assert_output "$("$TARGETS/go-decode" "$CASES/png_dims.ok.png")"
}

@test "Go's loops and panics are named, also when it is stripped" {
    printf spin >spin
    printf panic >panic
    run -1 fuzzbudget replay --trace --time 200ms spin panic -- "$TARGETS/go-stripped" @@
    assert_line --regexp " time +spin +in main.spin"
    assert_line --regexp " crash +panic .*in main.readIndex"
    printf churn >churn
    run -1 fuzzbudget replay --trace --time 200ms spin churn -- "$TARGETS/go-stripped" @@
    assert_line --regexp " time +churn +in main.churn"
    assert_line "2 defects"
}

@test "what Go takes to start is no defect's place, and a growing stack is its function's" {
    make_cases
    for budget in 50M 64M 100M 200M; do
        fuzzbudget replay --trace --bytes $budget "$CASES/png_dims.bad.png" -- "$TARGETS/go-decode" @@ | grep place: >>places
    done
    run sort -u places
    assert_output --regexp "^ +place: +image::NewRGBA[^ ]* < png::decoder::readImagePass[^ ]*$"
    printf recurse >recurse
    run -1 fuzzbudget replay --trace --bytes 64M --time 20s recurse -- "$TARGETS/go-decode" @@
    assert_line --regexp "place: +main::readList"
}

@test "a Go program that is linked externally needs no --trace" {
    make_cases
    run -71 fuzzbudget run -- "$TARGETS/go-external" "$CASES/png_dims.bad.png"
    run -0 fuzzbudget run -- "$TARGETS/go-external" "$CASES/png_dims.ok.png"
}

@test "the static busybox trips on a large dictionary, and decodes its twin" {
    seq 1000 >text
    xz --format=lzma -0 <text >twin.lzma
    # The header ends with the dictionary's size and the content's.
    { head -c 1 twin.lzma && printf '\0\0\0\100' && tail -c +6 twin.lzma; } >bad.lzma
    traced 71 -- busybox unlzma -c bad.lzma
    traced 0 -- busybox unlzma -c twin.lzma
    assert_output "$(<text)"
}

@test "on Debian's dynamic programs no twin trips, and all bad files but that of churn do" {
    make_cases
    local words
    while IFS=$'\t' read -r name _ command _; do
        eval "words=($command)"
        run -0 fuzzbudget replay --trace "$CASES/$name".ok.* -- "${words[@]}"
        # Churn is stopped by its time, if at all.
        [[ $name == pdf_nested_forms ]] || run -1 fuzzbudget replay --trace "$CASES/$name".bad.* -- "${words[@]}"
    done < <(tail -n +2 "$ROOT/tests/cases/cases.tsv")
}

@test "triage groups a static program's defects, in parallel, and its commands replay them" {
    plant in a b e f x y
    run -1 fuzzbudget triage --trace "${TIGHT[@]}" -j4 -o out in -- "$DEFECTS-for-tracing" @@ crash
    assert_equal "$(groups out | tr -d '1-4 ' | xargs)" "aaaa bbbb eeee ffff xxxx yyyy"
    run jq -r '.[].failure.trace | map(.methodName) | join(" ")' out/failures.json
    assert_line "xmalloc read_table main"
    assert_line --partial find_duplicates
    eval "run -71 $(jq -r '[.[] | select(.failure.type | test("alloc"))][0].replay' out/failures.json)"
}

@test "a stripped static program's defects stay apart" {
    printf 'malloc' >rows
    printf 'calloc' >palette
    run -1 fuzzbudget replay --trace rows palette -- sh -c "$PAGES-stripped \$(cat) $HUGE"
    assert_line "2 defects"
}

@test "calibrate gives a budget that its inputs keep, and leaves out what Go can't show" {
    make_cases
    run -0 fuzzbudget calibrate --trace -o go.budget "$CASES"/{png,gif}_dims.ok.* -- "$TARGETS/go-decode" @@
    assert_line --partial "Stack: no proposal"
    run -0 fuzzbudget replay --trace --budget go.budget "$CASES"/{png,gif}_dims.ok.* -- "$TARGETS/go-decode" @@
    run -1 fuzzbudget replay --trace --budget go.budget "$CASES"/png_dims.bad.* -- "$TARGETS/go-decode" @@
}

@test "minimize shrinks a finding, and probe makes one from an ordinary image" {
    printf 'a\5%0200d' 0 >long
    run -0 fuzzbudget minimize --trace --bytes 1M -i long -o short -- "$DEFECTS-for-tracing" @@
    (($(wc -c <short) <= 3))
    make_cases
    run -1 fuzzbudget probe --trace -o found "$CASES/png_dims.ok.png" -- "$TARGETS/go-decode" @@
    run -1 fuzzbudget replay --trace found -- "$TARGETS/go-decode" @@
    assert_output --partial readImagePass
}

@test "grow finds quadratic time in a static program" {
    printf 'title=Notes (draft) <b>, {x} [1] #2\n' >seed
    run -1 fuzzbudget grow --trace --first --duration 2m seed -- "$TARGETS/growing-for-tracing" pumps
    assert_output --regexp "time grows as n\^[12]"
    assert_output --partial "fuzzbudget run --trace"
}

@test "the replay line of a pattern that was traced has --trace too" {
    printf 'fuzzbudget pattern 1\n"{" × n\n' >a.pattern
    run -1 fuzzbudget grow --check --trace --json out.json a.pattern -- "$TARGETS/growing-for-tracing" output
    run -1 bash -c "$(jq -r '.defects[0].replay' out.json)"
    assert_line "1 pattern checked: 1 still bad"
}

@test "no tracer inherits a lock that another job holds" {
    mkdir in
    for i in {1..16}; do echo "$i" >"in/$i"; done
    LD_PRELOAD=$TARGETS/slow-locks.so run -0 fuzzbudget replay --trace -j4 in -- busybox cat
    assert_line "16 inputs: 16 ok, 0 findings"
}
