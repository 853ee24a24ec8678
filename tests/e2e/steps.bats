#!/usr/bin/env bats
# The verdict on a pattern, by counted steps. None of these tests needs a quiet machine.

load common

WORDS=$TARGETS/words

pattern() {
    printf 'fuzzbudget pattern 1\n%s\n' "$2" >"$1"
}

# checks STATUS KINDS [FLAG]...: PROGRAM names another build
checks() {
    [[ -e w.pattern ]] || pattern w.pattern '("w" i " ") x n'
    run "-$1" fuzzbudget grow --check "${@:3}" w.pattern -- "${PROGRAM:-$WORDS}" "$2" @@
}

# blames FUNCTION MARK EXPONENT: MARK is in a comment of words.c
blames() {
    local line
    line=$(grep -n "// line of $2" "$ROOT/tests/targets/words.c" | cut -d: -f1)
    assert_line --regexp "^    steps: +$1  words.c:$line   steps grow as n\^$3, [0-9]+% of the cost at "
}

@test "each loop that grows is a defect, with its line, its exponent and its callers" {
    checks 1 scan,second --json out.json
    blames look_up scan 2.00
    blames look_up_again second 2.00
    assert_line "2 defects"
    assert_equal "$(jq -c '[.defects[] | .order, .growth.isCounted, .failure.trace[1].methodName]' out.json)" \
        '["n^2.00",true,"main","n^2.00",true,"main"]'
}

@test "a pattern that never ends at n = 1 is stopped by the budget, and has that input's size" {
    pattern w.pattern '"w " "! " x n'
    checks 1 spin --time 20ms
    assert_line --regexp '^1\. a 4-byte file takes at least [0-9.]+ms, '
    assert_output --partial spin_forever
}

@test "libc's work is charged to the call, and a recursion to the line that recurses" {
    checks 1 move
    blames put_first move '(1\.9.|2\.0.)'
    assert_line "1 defect"
    checks 1 recursion
    blames depth_of recursion '2\.0.'
    assert_line "1 defect"
}

@test "a cheap quadratic fails beside costly linear work, and so does one that starts late" {
    checks 1 costly,scan
    blames look_up scan '2\.0.'
    checks 1 late
    assert_line --partial "look_up (words.c"
}

@test "sorting, resizing, costly linear work and growth up to a limit pass" {
    for kinds in sort,resize costly capped; do
        checks 0 $kinds
        assert_line --regexp '^w.pattern passes: no super-linear growth up to [^;]*$'
    done
}

@test "linear work passes when the machine slows down during the check" {
    mkdir machine
    checks 0 slowing --writable machine --time 100ms --time-per-mib 0s
    assert [ -e machine/busy ]
}

@test "growth fails if it breaks the budget just below the parser's limit" {
    pattern w.pattern '"a " x n'
    checks 1 limit,copy
    assert_line "w.pattern FAILS: allocation grows as n^2.00"
}

@test "a known line holds for other builds, but not for a higher exponent, another resource or another loop" {
    checks 1 scan --write-known known
    assert grep -qE '^time-budget-exceeded look_up\+.* \(words.c\+1-.\) \[grows: n\^2.00\] \[inputs: ' known
    PROGRAM=$WORDS-clang checks 0 scan --known known
    blames look_up scan 2.00
    checks 1 scan,cubic --known known
    assert_output --partial "it grows faster than the known"
    for kinds in scan,copy scan,second; do
        checks 1 $kinds --known known
        assert_line "2 defects: 1 new, 1 known"
    done
    checks 0 none --known known
    assert_line --partial "Good news: 1 known defect is fixed"
}

@test "a line without an exponent excuses its pattern until --write-known adds them" {
    # Release 0.2.0 wrote this one.
    echo "time-budget-exceeded look_up+0x20-0x62@ff2a938f < main+0x208@95eb290c" >known
    checks 0 scan,second --known known
    echo "time look_up" >known
    checks 0 scan,second --known known --write-known known
    assert_line "2 defects: 0 new, 2 known"
    checks 0 scan,second --known known
    checks 1 scan,second,move --known known
    assert_line "3 defects: 1 new, 2 known"
    echo "time look_up [grows: quickly]" >known
    checks 125 scan --known known
    assert_output --partial "known:1: the growth isn't as in"
}

@test "a line that was written from an input excuses the pattern, and the other way round" {
    pattern w.pattern '("w" i " ") x n'
    fuzzbudget grow --expand 400000 w.pattern >input
    run -1 fuzzbudget replay --time-per-mib 0s --write-known of-input input -- "$WORDS" scan @@
    checks 0 scan --known of-input
    assert_output --partial "known, at any exponent"
    checks 1 scan --write-known of-pattern
    run -0 fuzzbudget replay --time-per-mib 0s --known of-pattern input -- "$WORDS" scan @@
}

@test "where steps can't be counted, the clock is used and named" {
    PROGRAM=$WORDS-asan checks 1 scan --time 100ms --time-per-mib 0s
    assert_line --regexp "^w.pattern FAILS: .*; the clock was used, because a sanitizer"
    mkdir bin
    printf '#!/bin/sh\nkill -ILL $$\n' >bin/valgrind
    chmod +x bin/valgrind
    PATH=$PWD/bin:$PATH checks 0 none
    assert_output --partial "the clock was used, because it ends otherwise under Valgrind, with status 132"
}

@test "replay gates inputs and patterns together, and one loop is one defect" {
    mkdir corpus
    pattern corpus/a.PATTERN '("w" i " ") x n'
    pattern corpus/b.pattern '"long-word\n" x n'
    pattern corpus/blank.pattern '" " x n'
    echo "one two" >corpus/small
    fuzzbudget grow --expand 400000 corpus/a.PATTERN >corpus/large
    run -1 fuzzbudget replay --time-per-mib 0s --json out.json --junit out.xml corpus -- "$WORDS" scan @@
    assert_line "1 defect"
    assert_line "2 inputs: 1 ok, 1 finding (1 time)"
    assert_line "3 patterns checked: 2 still bad"
    assert_equal "$(jq -c '[.patterns[].isDefect]' out.json)" '[true,true,false]'
    assert_equal "$(xmllint --xpath 'concat(count(//failure), count(//testcase))' out.xml)" 35
    echo "not a pattern" >corpus/b.pattern
    run -125 fuzzbudget replay corpus -- "$WORDS" none @@
    assert_output --partial "corpus/b.pattern:1:"
}

@test "--expand writes the input, and refuses what the pattern can't make" {
    pattern w.pattern 'u8(n) ("w" i " ") x n'
    assert_equal "$(fuzzbudget grow --expand 3 w.pattern)" $'\3w0 w1 w2 '
    run -125 fuzzbudget grow --expand 256 w.pattern
    assert_output --partial "n can't pass 255"
    run -125 fuzzbudget grow --expand three w.pattern
    assert_output --partial "--expand takes a whole number"
}

@test "of each defect among slow inputs, grow says whether it is endless, super-linear or only costly" {
    local budget=(--time 50ms --time-per-mib 0s)
    mkdir slow
    echo "a ! b" >slow/endless
    seq 200000 >slow/long
    seq 300000 >slow/longer
    run -1 fuzzbudget grow "${budget[@]}" slow -- "$WORDS" scan,spin @@
    assert_line --regexp '^    cost: +endless: it is still running after'
    assert_line --regexp '^    cost: +super-linear: time grows as n\^2.00'
    assert_line "2 defects"
    seq 20000 | awk 'BEGIN { srand(1) } { printf "%x ", rand() * 2^30 }' >shuffled
    run -1 fuzzbudget grow "${budget[@]}" shuffled -- "$WORDS" costly @@
    assert_line --regexp '^    cost: +only costly: it ends after'
}
