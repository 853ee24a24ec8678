#!/usr/bin/env bats
# fuzzbudget grow, on planted growth.

load common
load afl

GROWING=$TARGETS/growing

write_seed() {
    printf 'title=Notes (draft) <b>, {x} [1] #2\nsize=12\nowner=ann\n' >seed
}

# finds ARGUMENTS...: the first defect's "growth" goes to growth.json
finds() {
    [[ -e seed ]] || write_seed
    rm -rf out
    run -1 fuzzbudget grow --first --duration 2m -o out --json out.json seed "$@"
    jq '.defects[0].growth' out.json >growth.json
}

# shows FILTER: jq finds it true of that growth
shows() {
    jq -e "$1" growth.json >/dev/null || fail "not $1: $(cat growth.json)"
}

# pattern FILE TEXT
pattern() {
    printf 'fuzzbudget pattern 1\n%s\n' "$2" >"$1"
}

@test "two pumps: the pattern, the exponent, the function, and an input that breaks the budget" {
    finds -- "$GROWING" pumps
    shows '.resource == "time" and .exponent > 1.95 and .exponent < 2.05 and .isCounted'
    shows '(.pattern | test("<.* × n.*>.* × n") and length < 30) and (.hotFunction | test("match_marks"))'
    assert_line --regexp '^    measured: .* at .*, .* at .*, .* at .*, .* at '
    assert_line --regexp '^    budget: +breaks at about [0-9.]+ KiB$'
    run -70 bash -c "$(jq -r '.defects[0].replay' out.json)"
    run -1 fuzzbudget grow --check out -- "$GROWING" pumps
    FIXED=1 run -0 fuzzbudget grow --check out -- "$GROWING" pumps
    assert_line "1 pattern checked: 0 still bad"
}

@test "names that must differ get a counter" {
    finds -- "$GROWING" counter
    shows '.resource == "time" and (.pattern | test("\\bi\\b"))'
}

@test "a count in front of binary records follows them" {
    printf 'RECS\3\0\0\0\1\0abcd\2\0efgh\3\0ijkl' >seed
    finds -- "$GROWING" records @@
    shows '.resource == "time" and (.pattern | test("^\"RECS\" u(16|32)le\\(n"))'
}

@test "so does the length of a file of chunks" {
    printf 'FORM\x24\0\0\0head\2\0\0\0hinote\5\0\0\0hellodata\5\0\0\0bytes' >seed
    finds -- "$GROWING" chunks
    shows '.resource == "allocation" and (.pattern | test("^\"FORM\" u(16|32)le\\(.*note"))'
}

@test "--first goes on past a known defect, and an earlier result is a baseline" {
    pattern a.pattern '"[" × n'
    run -1 fuzzbudget grow --check --write-known known --json earlier.json a.pattern -- "$GROWING" two
    run -0 fuzzbudget grow --check --baseline earlier.json a.pattern -- "$GROWING" two
    finds --known known -- "$GROWING" two
    assert_equal "$(jq -r '.defects[] | select(.new) | .growth.resource' out.json)" time
}

@test "exponential growth is told from a power" {
    finds -- "$GROWING" exponential
    shows '.factor == 2 and .exponent == null and .n < 40'
    assert_output --partial "time grows exponentially"
}

@test "bytes, output and the stack are watched with no limit set for them" {
    finds --bytes none -- "$GROWING" bytes
    shows '.resource == "allocation" and .exponent == 2 and .pattern == "\",\" × n"'
    finds -- "$GROWING" output
    shows '.resource == "output" and .exponent == 2 and .pattern == "\"{\" × n"'
    run -72 bash -c "$(jq -r '.defects[0].replay' out.json) >/dev/null"
    finds -- "$GROWING" recursion
    shows '.resource == "stack" and .pattern == "\"[\" × n" and (.hotFunction | test("descend"))'
    assert_output --partial "the stack overflows at about"
}

# bats test_tags=timed
@test "a crash and both kinds of hang are reported as what they are" {
    for case in "crash:it crashes" "spin:time leaps past" "sleep:it hangs, idle"; do
        finds --time 100ms -- "$GROWING" "${case%%:*}"
        shows ".resource == null and (.summary | contains(\"${case#*:}\")) and .pattern == \"\\\"#\\\" × n\""
    done
}

# bats test_tags=timed
@test "neither costly linear work nor growth up to a limit is a finding" {
    write_seed
    run -0 fuzzbudget grow --duration 5s seed -- "$GROWING" linear
    assert_output --partial "no super-linear growth was found"
    printf '[[a]]' >seed
    run -0 fuzzbudget grow --duration 5s seed -- "$GROWING" bounded
    FIXED=1 run -0 fuzzbudget grow --duration 2s seed -- "$GROWING" recursion
    assert [ ! -e fuzzbudget-grown ]
    pattern a.pattern '"[" × n'
    for kind in waiting shuffle; do
        run -0 fuzzbudget grow --check a.pattern -- "$GROWING" $kind
    done
}

@test "marks and the target's own strings are tried, though no seed has them" {
    printf 'plain words' >seed
    finds -- "$GROWING" output
    shows '.pattern == "\"{\" × n"'
    finds -- "$GROWING" keyword
    shows '.pattern == "\"%include \" × n"'
}

@test "a compressed seed is pumped inside, and one that inflates too far is refused" {
    printf 'a, b' | gzip >seed
    # shellcheck disable=SC2016
    local command=(sh -c 'gzip -d | "$0" bytes' "$GROWING")
    finds -- "${command[@]}"
    shows '.pattern == "in gzip: \",\" × n" and .exponent == 2'
    assert_equal "$(fuzzbudget grow --expand 3 out/*.pattern | gzip -d)" ,,,
    head -c 70000000 /dev/zero | gzip -1 >seed
    for tool in grow probe; do
        run -125 fuzzbudget $tool seed -- cat
        assert_output --partial "seed inflates to more than 64 MiB"
    done
}

@test "a dictionary supplies what the seeds lack" {
    printf 'plain words' >seed
    printf '# words\r\nopen="\\x5buse"\r\n' >words
    KEYWORD='[use' finds -x words -- "$GROWING" keyword
    shows '.pattern == "\"[use\" × n"'
    mkdir folder
    printf '[use' >folder/open
    KEYWORD='[use' finds -x folder -- "$GROWING" keyword
    echo 'open=[' >words
    run -125 fuzzbudget grow -x words seed -- "$GROWING" recursion
    assert_output --partial "words:1: a dictionary's line"
}

# bats test_tags=timed
@test "start-up is paid once: for standard input, a path, and both kinds of harness" {
    printf 'plain words' >seed
    for command in "$GROWING none" "$GROWING none @@" "$GROWING-loop none" "$GROWING-driver"; do
        : >starts
        # shellcheck disable=SC2086
        KIND=none STARTS=$PWD/starts run -0 fuzzbudget grow --writable starts -j1 --duration 2s --json out.json seed -- $command
        (($(wc -c <starts) * 4 < $(jq .executions out.json))) || fail "$command started $(wc -c <starts) times"
    done
    write_seed
    KIND=bytes finds -- "$GROWING-driver"
    shows '.resource == "allocation"'
    finds -- "$GROWING-loop" bytes
    shows '.resource == "allocation"'
}

@test "a target that the fork server would blind, and a script, are searched all the same" {
    SIZED=1 finds -- "$GROWING" bytes @@
    shows '.resource == "allocation"'
    # shellcheck disable=SC2016
    finds -- sh -c 'cat | "$0" bytes' "$GROWING"
    shows '.resource == "allocation"'
}

@test "Ctrl-C keeps what was found, and leaves nothing running" {
    write_seed
    cp "$GROWING" parser
    set -m
    fuzzbudget grow --duration 5m -o out --json out.json seed -- "$PWD/parser" bytes >out.txt 2>err.txt 3>&- &
    # shellcheck disable=SC2016
    timeout 120 sh -c 'until grep -q "found after" err.txt; do sleep 0.1; done'
    kill -INT $!
    wait $! || ended=$?
    assert_equal "$ended" 130
    assert_equal "$(jq '.defects | length' out.json)" 1
    assert grep -q "stopped early" out.txt
    run -1 fuzzbudget replay out -- ./parser bytes
    run -1 pgrep -f "$PWD/parser"
}

@test "--check takes known defects and writes JUnit; two patterns of one defect are one" {
    mkdir patterns
    pattern patterns/a.pattern '"[" * n'
    pattern patterns/b.pattern '"a[" × n'
    pattern patterns/c.pattern '"<" x n ">" x n'
    pattern patterns/d.pattern '"harmless" × n'
    run -1 fuzzbudget grow --check --write-known known patterns/{a,b}.pattern -- "$GROWING" two
    assert_line "1 defect"
    run -1 fuzzbudget grow --check --known known --junit junit.xml patterns -- "$GROWING" two
    assert_line "2 defects: 1 new, 1 known"
    assert_line --partial "patterns/d.pattern passes: no super-linear growth"
    assert_equal "$(xmllint --xpath 'concat(count(//failure), count(//skipped), count(//testcase))' junit.xml)" 124
    run -125 fuzzbudget grow patterns -- "$GROWING" two
    assert_output --partial "is a pattern and no seed"
    rm patterns/c.pattern
    run -0 fuzzbudget grow --check --known known patterns -- "$GROWING" two
}

@test "--check can't pass a command that doesn't read its input, or a pattern that can't be read" {
    pattern a.pattern '"[" × n'
    run -125 fuzzbudget grow --check a.pattern -- true
    assert_output --partial "never read its input"
    pattern b.pattern '[ × n'
    run -125 fuzzbudget grow --check a.pattern b.pattern -- "$GROWING" none
    assert_output "fuzzbudget: b.pattern:2: expected text in quotes, i, n, or a number such as u16be(n)"
}

@test "given a finding, it says whether that is a repetition that grows" {
    /usr/bin/python3 -c 'print("a" + "<" * 90000 + ">" * 90000)' >slow
    run -1 fuzzbudget grow -o out slow -- "$GROWING" pumps
    assert_line --regexp '^slow is a finding already .* repetition of "a" "<" × n ">" × n "\\n" with n = 90000: time grows as n\^[12]'
    run -1 fuzzbudget grow --time 50ms slow -- "$GROWING" linear
    assert_line --regexp '^slow is a finding already .* a repetition .*: no super-linear growth'
    gzip <"$GROWING" >noise
    run -1 fuzzbudget grow --time 10ms noise -- "$GROWING" linear
    assert_output --partial "but not a repetition"
}

# bats test_tags=timed
@test "a campaign grows its queue, and triages that with the rest" {
    mkdir seeds
    printf 'a, b\n' >seeds/seed
    run -1 fuzzbudget fuzz -i seeds -o out --duration 5s --grow 100 -- "$GROWING-afl" bytes
    assert_equal "$(jq -r '.[] | select(.growth) | .growth.pattern' out/failures.json)" '"," × n'
    run -1 fuzzbudget triage out
    assert_line '    pattern:  "," × n'
    run -0 fuzzbudget fuzz -i seeds -o plain --duration 1s --no-grow -- "$GROWING-afl" bytes
    refute_output --regexp "growing [0-9]+ input"
    assert [ ! -e plain/grown ]
}
