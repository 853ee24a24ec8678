#!/usr/bin/env bats
# The gate for CI: a known line excuses what it names, and nothing else.

load common
load defects

# counts NAME FLAG...: builds tests/targets/counts.c, with $COMPILER if that is set
counts() {
    "${COMPILER:-gcc}" -D_GNU_SOURCE -O2 -o "$1" "$ROOT/tests/targets/counts.c" "${@:2}"
}

# knows INPUT PROGRAM FLAG...: starts a file of known defects from that input
knows() {
    rm -f known
    run -1 fuzzbudget replay --write-known known "${@:3}" "$1" -- "$2" @@
}

# gate STATUS INPUT PROGRAM FLAG...
gate() {
    run "-$1" fuzzbudget replay --known known "${@:4}" "$2" -- "$3" @@
}

@test "a second request in a function is new, whatever its name, and in any build" {
    echo 'b 900000000 1' >first
    echo 'b 10000000 900000000' >second
    counts parser -g
    COMPILER=clang counts other -g -O0
    knows first ./parser
    for program in ./parser ./other; do
        gate 0 first $program
        gate 1 second $program
    done
}

@test "a request that is a multiple of a known one is new, and so is a twin in a stripped program" {
    echo 'a 900000000 1' >names
    echo 'a 800000000 2' >other-names
    echo 'a 10000000 300000000' >rows
    for symbols in -g -s; do
        counts parser $symbols
        knows names ./parser
        gate 0 other-names ./parser
        gate 1 rows ./parser
    done
}

@test "a request of a fixed size that every input makes is not to blame" {
    echo 'c 100000000 1' >names
    echo 'c 1 100000000' >rows
    counts parser -g
    knows names ./parser
    assert_line --regexp "place: +read_names"
    gate 1 rows ./parser
}

@test "a renamed or rebuilt function has moved if its input fails in the same way" {
    echo 'a 900000000 1' >names
    echo 'a 800000000 1' >other-names
    for symbols in -g -s; do
        counts parser $symbols
        COMPILER=clang counts renamed $symbols -Dread_names=read_labels
        knows names ./parser
        gate 0 names ./renamed
        assert_output --partial "known, has moved"
        gate 1 other-names ./renamed
        assert_output --partial "probably related to the known"
        refute_output --partial "Good news"
    done
}

@test "a known input that gets past a fix and into another defect is new" {
    echo 'a 900000000 900000000' >both
    counts parser -g
    counts fixed -g -DNAMES_MAX=100
    knows both ./parser --bytes 100M
    gate 1 both ./fixed --bytes 100M
    assert_line --regexp "place: +read_rows"
    refute_output --partial "Good news"
}

@test "what follows a known broken budget is a defect of its own" {
    ulimit -S -s 8192
    counts parser -g
    echo 'allocation read_names' >known
    for next in "d stack-overflow" "e time-budget-exceeded"; do
        echo "${next% *} 2000000" >input
        gate 1 input ./parser --bytes 1M --time 200ms --junit junit.xml
        assert_line "2 defects: 1 new, 1 known"
        assert_line --regexp "defect: +[0-9a-f]{12}  ${next#* }, .* new$"
        grep -q "<failure type=\"${next#* }\"" junit.xml
    done
    echo 'd 2000000' >input
    echo 'stack-overflow descend' >>known
    gate 0 input ./parser --bytes 1M
    assert_line "2 defects: 0 new, 2 known"
}

# small NAME CODE [SOURCE...]: builds a program in which CODE follows the reading of one byte, `c`
small() {
    printf '%s\n' '#include <stdio.h>' '#include <stdlib.h>' 'void *volatile sink;' "$2" \
        'int main(int, char **argv) { parse(getc(fopen(argv[1], "r"))); }' >p.cc
    g++ -g -o "$1" p.cc "${@:3}"
    mkdir -p in
    printf a >in/a
    printf b >in/b
}

@test "a new defect that takes a known one's source line is new" {
    old="if (c == 'a') sink = malloc(c * 9000000);"
    small one "void parse(int c) {"$'\n'"$old }"
    small two "void parse(int c) {"$'\n'"if (c == 'b') sink = calloc(c, 8000000);"$'\n'"$old }"
    knows in/a ./one
    gate 0 in/a ./two
    gate 1 in ./two
    assert_line "2 defects: 1 new, 1 known"
    assert_line --regexp "replay: .*in/b "
}

@test "overloads, and functions of files with one name, have defects of their own" {
    small overloads "void take(int c) { sink = malloc(getc(stdin) * -900000000L); }
        void take(long c) { sink = malloc(getc(stdin) * -900000000L); }
        void parse(int c) { c == 'a' ? take(c) : take(long(c)); }"
    for format in png gif; do
        mkdir $format
        printf '%s\n' '#include <cstdio>' '#include <cstdlib>' 'extern void *volatile sink;' \
            'static void header() { sink = malloc(getc(stdin) * -900000000L); }' "void $format() { header(); }" >$format/read.cc
    done
    small folders "void png(), gif(); void parse(int c) { c == 'a' ? png() : gif(); }" {png,gif}/read.cc
    for program in ./overloads ./folders; do
        for pair in "a b" "b a"; do
            knows "in/${pair% *}" $program
            gate 0 "in/${pair% *}" $program
            gate 1 "in/${pair#* }" $program
        done
    done
}

@test "a crash in a new callee of a function that was fixed hasn't moved there" {
    small one "void parse(int c) { if (c) abort(); }"
    small two "void names(int c) { if (c) abort(); }"$'\n\n'"void parse(int c) {"$'\n'"names(c); }"
    knows in/a ./one
    gate 1 in/a ./two
    refute_output --partial "Good news"
}

@test "a known crash stays known when a sanitizer gives it another name" {
    small plain "void parse(int c) { *(int *)sink = c; }"
    small asan "void parse(int c) { *(int *)sink = c; }" -fsanitize=address
    knows in/a ./plain
    gate 0 in/b ./asan
    knows in/a ./asan
    gate 0 in/b ./plain
}

@test "a group that may hold several defects excuses only its own inputs" {
    mkdir in
    echo 3000000 >in/first
    # shellcheck disable=SC2016
    bomb=(--written 1M -- sh -c 'head -c "$(cat)" /dev/zero')
    run -1 fuzzbudget triage -o old --write-known known in "${bomb[@]}"
    echo 3000001 >in/second
    for excuse in --known=known --baseline=old/failures.json; do
        run -0 fuzzbudget replay $excuse in/first "${bomb[@]}"
        run -1 fuzzbudget replay $excuse --json out.json in "${bomb[@]}"
        assert_line --regexp "replay: .*in/second$"
        assert_equal "$(jq -r '.inputs[] | select(.new).path' out.json)" in/second
    done
    run -1 fuzzbudget replay --write-known known in/second "${bomb[@]}"
    run -0 fuzzbudget replay --known known in "${bomb[@]}"
    assert_equal "$(grep -vc '^#' known)" 1
}

@test "stb_image's lines hold with another compiler, level and sanitizer, and other inputs" {
    /usr/bin/python3 "$ROOT/tests/cases/make_defects.py" .
    mkdir first second
    mv stb_image/{bmp,gif,pnm,psd}-1 first
    mv stb_image/{bmp,gif,pnm,psd}-2 second
    for written in gcc-O0 gcc-O2 clang-asan; do
        knows first "$TARGETS/image-$written"
        for build in gcc-O0 gcc-O2 clang-asan; do
            gate 1 stb_image/tga-1 "$TARGETS/image-$build" second
            assert_line "5 defects: 1 new, 4 known"
        done
    done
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
    assert_line "5 known defects did not show, but no input that used to show them has passed:"
    run -125 fuzzbudget replay --known known others -- false @@
    refute_output --partial "Good news"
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

@test "an edit to a defect's own function moves it, and writing again brings its line up to date" {
    near in d
    run -1 fuzzbudget replay "${TIGHT[@]}" --write-known known in -- "$NEAR" @@
    sed -i '$s/$/  # trusts the rows/' known
    edited other_size 's/: 1) \* 8/: 2) * 40/' -g
    run -0 fuzzbudget replay "${TIGHT[@]}" --known known in -- ./other_size @@
    edited changed 's/^    void \*rows = /    keep(NULL);\n\n&/' -g
    run -0 fuzzbudget replay "${TIGHT[@]}" --known known in -- ./changed @@
    assert_output --partial "known, has moved"
    run -0 fuzzbudget replay "${TIGHT[@]}" --known known --write-known known in -- ./changed @@
    assert_equal "$(grep -vc '^#' known)" 1
    run -0 fuzzbudget replay "${TIGHT[@]}" --known known in -- ./changed @@
    refute_output --partial "moved"
    assert_line --regexp "comment: +trusts the rows"
}

@test "without source lines, a changed function is known by its name until its pin is renewed" {
    near in d
    edited before ''
    edited changed 's/: 1) \* 8/: 2) * 40/'
    run -1 fuzzbudget replay "${TIGHT[@]}" --write-known known in -- ./before @@
    run -0 fuzzbudget replay "${TIGHT[@]}" --known known in -- ./changed @@
    assert_output --partial "only the functions' names were compared"
    run -0 fuzzbudget replay "${TIGHT[@]}" --known known --write-known known in -- ./changed @@
    run -0 fuzzbudget replay "${TIGHT[@]}" --known known in -- ./changed @@
    refute_output --partial "only the functions' names"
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
    # On a busy machine, a pattern for find_duplicates may be unconfirmed at the end, which is no pass.
    AFL_NO_AFFINITY=1 run -0 --separate-stderr fuzzbudget fuzz -q "${TIGHT[@]}" --known known --junit out/junit.xml \
        -i seeds -o out --duration 2s --no-grow -- "$DEFECTS-afl" @@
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

@test "known defects, baselines and shards of both releases still work" {
    cp -r "$ROOT/tests/e2e/released" .
    near in a d j
    near others e k
    for excuse in --baseline=released/0.{1,2}.0/failures.json --known=released/0.2.0/known; do
        run -0 fuzzbudget replay "${TIGHT[@]}" "$excuse" in -- "$NEAR" @@
        assert_line "3 defects: 0 new, 3 known"
        refute_output --partial "Good news"
        run -1 fuzzbudget replay "${TIGHT[@]}" "$excuse" in others -- "$NEAR" @@
        assert_line "5 defects: 2 new, 3 known"
    done
    for release in "0.1.0 6" "0.2.0 3"; do
        folder=released/${release% *}
        run -0 fuzzbudget triage --merge --baseline "$folder/failures.json" --write-known "known$release" -o merged "$folder"
        assert_line "6 inputs: 6 findings, ${release#* } defects"
        run -0 fuzzbudget replay "${TIGHT[@]}" --known "known$release" in/[ad]? -- "$NEAR" @@
    done
    echo 'time resolve_links' >known
    run -1 fuzzbudget triage --merge --known known -o merged released/0.2.0
    assert_line "3 defects: 2 new, 1 known"
}

@test "a baseline of release 0.1.0 that has an input as time excuses the allocation that it shows too" {
    echo input >in
    run -1 fuzzbudget triage -o old --time 200ms --bytes none in -- "$TARGETS/behave" work-ms=220 request=900000000
    jq 'map(del(.place, .inputMarks) | .bytesAllowed = 268435456)' old/failures.json >released.json
    run -0 fuzzbudget replay --time 200ms --baseline released.json in -- "$TARGETS/behave" work-ms=220 request=900000000
    assert_output --partial allocation-budget-exceeded
    run -1 fuzzbudget replay --time 200ms --baseline old/failures.json in -- "$TARGETS/behave" work-ms=220 request=900000000
}
