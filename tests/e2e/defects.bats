#!/usr/bin/env bats
# Which findings are one defect, and the gate for CI.

load common
load defects

NEAR=$TARGETS/near-gcc-O2-g

# near FOLDER KIND...: for each kind, a smaller count by the plain way, and a larger by another
near() {
    local kind
    mkdir -p "$1"
    for kind in "${@:2}"; do
        echo "${kind}p2000000" >"$1/${kind}1"
        echo "${kind}w90000000" >"$1/${kind}2"
    done
}

# repeated TEXT COUNT
repeated() {
    /usr/bin/python3 -c 'import sys; print(sys.argv[1] * int(sys.argv[2]), end="")' "$@"
}

# edited NAME SED-SCRIPT FLAG...: builds the target again after an edit
edited() {
    sed "$2" "$ROOT/tests/targets/near_defects.c" >"$1.c"
    gcc -D_GNU_SOURCE -O2 "-I$ROOT/tests/targets" -o "$1" "$1.c" "${@:3}"
}

@test "defects that are easy to confuse group rightly with gcc and clang, -O0 and -O2, stripped or not" {
    near in {a..o}
    echo cp150000 >in/c3
    echo cw120000 >in/c4
    for build in {gcc,clang}-O{0,2}-{g,s}; do
        run -1 fuzzbudget triage "${TIGHT[@]}" -o out in -- "$TARGETS/near-$build" @@
        assert_line "15 defects"
        assert_equal "$build $(groups out | tr -d ' ' | xargs)" \
            "$build a1a2 b1b2 c1c2c3c4 d1d2 e1e2 f1f2 g1g2 h1h2 i1i2 j1j2 k1k2 l1l2 m1m2 n1n2 o1o2"
    done
}

@test "md4c's two slow loops are two defects, and knowing one doesn't excuse the other" {
    mkdir brackets labels
    repeated $']([\n' 80000 >brackets/plain
    repeated $'x]([\n' 100000 >brackets/after-text
    for depth in 30000 60000; do
        printf '[a]: /b\n\n%s%s' "$(repeated [ $depth)" "$(repeated ] $depth)" >labels/$depth
    done
    md4c=(--time 200ms --time-per-mib 0ms -- "$TARGETS/md-html" @@)
    run -1 fuzzbudget triage -o both brackets labels "${md4c[@]}"
    assert_equal "$(groups both)" $'30000 60000\nafter-text plain'
    run -1 fuzzbudget triage -o first --write-known known brackets/plain "${md4c[@]}"
    for excuse in --known=known --baseline=first/failures.json; do
        run -0 fuzzbudget replay $excuse brackets/after-text "${md4c[@]}"
        run -1 fuzzbudget replay $excuse labels "${md4c[@]}"
    done
}

@test "RapidJSON's recursion is one defect through arrays and objects" {
    mkdir in
    repeated [ 100000 >in/arrays
    repeated '{"a":' 100000 >in/objects
    run -1 fuzzbudget triage --stack 256K -o out in -- "$TARGETS/json-parse" @@
    assert_equal "$(groups out)" "arrays objects"
}

@test "a slow script is one defect at any size, which may hold several" {
    mkdir in
    for size in 26 28 60; do repeated a $size >in/$size; done
    run -1 fuzzbudget triage -o out in -- /usr/bin/python3 -c 'import re; re.search("(a+)+b", input())'
    assert_equal "$(groups out)" "26 28 60"
    assert_line --partial "only an interpreter's, so this group may hold several defects"
    grep -q "may hold several defects" out/report.html
}

@test "a written file excuses its defects by another route, after an edit, and in other builds" {
    near in a d f j l
    run -1 fuzzbudget replay "${TIGHT[@]}" --write-known known in/?1 -- "$NEAR" @@
    assert_equal "$(grep -vc '^#' known) $(grep -c / known)" "5 0"
    edited moved 's/^struct node {/size_t unrelated(size_t n) { return n * n; }\n\n&/' -g
    for program in ./moved "$TARGETS"/near-{gcc-O2-s,gcc-O0-g,clang-O2-g}; do
        run -0 fuzzbudget replay "${TIGHT[@]}" --known known in/?2 -- "$program" @@
        assert_line "5 defects: 0 new, 5 known"
    done
    near others e g k m
    run -1 fuzzbudget replay "${TIGHT[@]}" --known known others -- ./moved @@
    assert_line "4 defects: 4 new, 0 known"
    assert_line "Good news: 5 known defects did not show with these inputs:"
    run -0 fuzzbudget replay --known known others -- false @@
    assert_line "5 known defects could not show, as the command never read its input:"
}

@test "a stripped program's known defects survive an edit elsewhere, also with fixed addresses" {
    near in a f j
    for flags in -s "-s -no-pie -fno-pie"; do
        # shellcheck disable=SC2086
        edited before '' $flags && edited after 's/^struct node {/char more[9000] = "x"; size_t unrelated(size_t n) { return n * n; }\n&/' $flags
        run -1 fuzzbudget replay "${TIGHT[@]}" --write-known "known$flags" in -- ./before @@
        run -0 fuzzbudget replay "${TIGHT[@]}" --known "known$flags" in -- ./after @@
    done
}

@test "after an edit to a defect's own function its name counts, and writing again renews the pin" {
    near in d
    run -1 fuzzbudget replay "${TIGHT[@]}" --write-known known in -- "$NEAR" @@
    sed -i '$s/$/  # trusts the rows/' known
    edited changed 's/: 1) \* 8/: 2) * 40/' -g
    run -0 fuzzbudget replay "${TIGHT[@]}" --known known in -- ./changed @@
    assert_output --partial "only the functions' names were compared"
    run -0 fuzzbudget replay "${TIGHT[@]}" --known known --write-known known in -- ./changed @@
    run -0 fuzzbudget replay "${TIGHT[@]}" --known known in -- ./changed @@
    refute_output --partial "only the functions' names"
    assert_line --regexp "comment: +trusts the rows"
}

@test "JUnit has a test for each input or defect, and a known one is skipped" {
    near in a d
    echo gp1 >in/harmless
    echo 'allocation read_string # <why> & "how"' >known
    count() { xmllint --xpath 'concat(count(//testcase), " ", count(//failure), " ", count(//skipped), " ", //@failures)' "$1"; }
    run -1 fuzzbudget replay "${TIGHT[@]}" --known known --junit replay.xml --json replay.json in -- "$NEAR" @@
    assert_equal "$(count replay.xml)" "5 2 2 2"
    assert_equal "$(jq -c '[.inputs[].defect] | unique | length' replay.json) $(jq '[.inputs[] | select(.new)] | length' replay.json)" "3 2"
    fuzzbudget triage "${TIGHT[@]}" --known known --junit - -o out in -- "$NEAR" @@ >triage.xml || (($? == 1))
    assert_equal "$(count triage.xml)" "3 1 1 1"
    run xmllint --xpath 'string(//skipped/@message)' triage.xml
    assert_output --regexp '^known defect [0-9a-f]{12}: <why> & "how"$'
}

@test "fuzz takes the gate's flags, and with --quiet prints only findings and the summary" {
    mkdir seeds
    printf 'a\0' >seeds/good
    printf 'a\5' >seeds/bad
    printf 'allocation %s\n' read_table read_names read_nodes read_rows read_value >known
    printf 'allocation note_progress\ntime find_duplicates\n' >>known
    AFL_NO_AFFINITY=1 run -0 --separate-stderr fuzzbudget fuzz -q "${TIGHT[@]}" --known known --junit out/junit.xml \
        -i seeds -o out --duration 2s -- "$DEFECTS-afl" @@
    assert_line --regexp "^[1-6] defects?: 0 new, [1-6] known$"
    # shellcheck disable=SC2154
    assert_equal "$stderr" ""
    grep -q "<skipped" out/junit.xml
}

@test "a bad file of known defects is refused with its line, and is never overwritten" {
    near in a
    printf 'time f\nallocation read_string (parser.c:12)\n' | tee known >copy
    for flag in --known --write-known; do
        run -125 fuzzbudget replay $flag known in -- "$NEAR" @@
        assert_output --partial "known:2: 'read_string (parser.c:12)' isn't a function's name"
    done
    cmp known copy
    run -125 fuzzbudget replay --known missing in -- "$NEAR" @@
    : >known
    run -125 fuzzbudget replay --known known --junit ./known in -- "$NEAR" @@
    assert_output --partial "would overwrite known"
}

@test "a baseline and shards of release 0.1.0 still work" {
    cp -r "$ROOT/tests/e2e/released" .
    near in a d j
    run -0 fuzzbudget replay "${TIGHT[@]}" --baseline released/failures.json in -- "$NEAR" @@
    assert_line "3 defects: 0 new, 3 known"
    near in k
    run -1 fuzzbudget triage "${TIGHT[@]}" --baseline released/failures.json -o out in -- "$NEAR" @@
    assert_equal "$(jq -r '.[] | select(.new).smallestInput | sub(".*/"; "")' out/failures.json)" k1
    run -0 fuzzbudget triage --merge --baseline released/failures.json -o merged released
    assert_line "6 inputs: 6 findings, 6 distinct failures"
    : >known
    for flag in --known --write-known; do
        run -125 fuzzbudget triage --merge $flag known -o merged released
        assert_output --partial "run them again"
    done
}

@test "time that runs out in a linker's stub is its caller's, whichever linker wrote the stub" {
    echo input >in
    for linker in bfd lld; do
        run guarded TIME=100ms "$TARGETS/stub-$linker"
        assert_tripped time
        assert_line --regexp '^    #2 0x[0-9a-f]+ in main '
        run -1 fuzzbudget replay --time 100ms --json $linker.json in -- "$TARGETS/stub-$linker"
        assert_line --regexp ' time +in +in call_stub stub.c:7$'
        refute_output --partial "no source lines"
    done
    assert_equal "$(jq -er '.inputs[0].defect' lld.json)" "$(jq -er '.inputs[0].defect' bfd.json)"
}

@test "a loop that catches, a quick callee, a slow recursion and a destructor are one defect by any route" {
    mkdir in
    for name in {b,c,d,s}{1,2}{x,y}; do
        echo "$name" >"in/$name"
    done
    run -1 fuzzbudget triage --time 200ms --stack 256K -o out in -- "$TARGETS/routes" @@
    assert_equal "$(groups out | tr -d ' ' | xargs)" "b1xb1yb2xb2y c1xc1yc2xc2y d1xd1yd2xd2y s1xs1ys2xs2y"
    assert_line --regexp '^    place: +keep_scrambling\+0x[0-9a-f]+-0x[0-9a-f]+@[0-9a-f]+$'
    assert_line --regexp '^    place: +link::~link@[0-9a-f]+$'
    refute_line --regexp '^    place: .*(take|main)'
}
