#!/usr/bin/env bats
# The command line on libFuzzer binaries.
# shellcheck disable=SC2030,SC2031 # each test has its own environment

load common
load libfuzzer

# bats test_tags=fuzzer
@test "replay and run charge the harness alone, however the input is given" {
    write_inputs
    export WORK=fixed AMOUNT=1234 OUTSIDE=bytes
    for words in "" @@ "-runs=5 -max_len=100" "-ignore_remaining_args=1 --own"{," @@"}; do
        # shellcheck disable=SC2086
        run -0 fuzzbudget replay --json out.json corpus -- "$FUZZER" $words
        refute_output --partial warning
        assert_equal "$(jq -c '[.. | objects | select(.verdict) | .bytes, .size]' out.json)" "[1234,2]"
    done
    export WORK=bytes
    run -0 fuzzbudget run --bytes 1M -- "$FUZZER" corpus/good
    run -71 fuzzbudget run -- "$FUZZER" bad
    refute_output --partial "deadly signal"
    run -71 fuzzbudget run --input bad -- "$FUZZER"
    run -71 fuzzbudget run -- "$FUZZER" <bad
    run -71 fuzzbudget run -- "$FUZZER" < <(cat bad)
    assert_output --partial "for a 2-byte input"
}

# bats test_tags=fuzzer,timed
@test "run can fuzz: that is no hang, and the input is saved" {
    write_inputs
    run -0 fuzzbudget run --hang-after 2s -- "$FUZZER" -max_total_time=4 corpus
    WORK=bytes run -71 fuzzbudget run -- "$FUZZER" -seed=1 "$(mktemp -d -p .)"
    assert_bad crash-*
}

# bats test_tags=fuzzer
@test "a crash or an exit in the harness is a finding, with or without a script around it" {
    write_inputs
    WORK=segv run -1 fuzzbudget replay bad -- "$FUZZER"
    assert_output --regexp "crash: SIGSEGV.*LLVMFuzzerTestOneInput"
    WORK=overflow run -1 fuzzbudget replay bad -- "$FUZZER-address"
    assert_output --partial "crash: heap-buffer-overflow"
    WORK=exit AMOUNT=0 run -1 fuzzbudget replay bad -- "$FUZZER"
    WORK=_exit run -1 fuzzbudget replay bad -- "$FUZZER"
    WORK=_exit run fuzzbudget fuzz -i corpus -o out --no-grow --duration 2s -- "$FUZZER" -seed=1
    assert_output --partial "warning: the harness ended libFuzzer"
    for work in segv bytes; do
        WORK=$work run -1 fuzzbudget replay bad -- sh -c "$FUZZER @@; true"
        assert_output --partial LLVMFuzzerTestOneInput
    done
    OUTSIDE=bytes run -0 fuzzbudget replay --bytes 1M corpus -- sh -c "$FUZZER @@; true"
}

# bats test_tags=fuzzer
@test "a command that would fuzz, and a build that can't be guarded, are refused" {
    write_inputs
    run -125 fuzzbudget replay bad -- "$FUZZER" corpus
    assert_output --partial "leave out 'corpus'"
    run -125 fuzzbudget fuzz -i corpus -o out -- "$FUZZER" -fork=2
    assert_output --partial "leave out -fork"
    run -125 fuzzbudget fuzz -i corpus -o out --afl-arg=-xwords -- "$FUZZER"
    assert_output --partial "-dict=FILE"
    run -125 fuzzbudget replay bad -- "$FUZZER" -detect_leaks=1
    run -125 fuzzbudget replay bad -- env "$FUZZER"
    assert_output --partial "name the input with @@"
    OUTSIDE="time" run -125 setarch -R fuzzbudget replay --time 50ms --hang-after 1m corpus -- "$FUZZER-memory"
    assert_output --partial "NOT guarded"
}

# bats test_tags=fuzzer
@test "a pass is refused or qualified if the harness didn't see the input, or its malloc is hidden" {
    write_inputs
    run -125 fuzzbudget replay corpus -- "$FUZZER" -dict=missing
    assert_output --partial "ended before it called its harness"
    run -0 fuzzbudget replay corpus -- "$FUZZER" -max_len=1
    assert_output --partial "-max_len=1 cuts longer inputs short"
    clang -D_GNU_SOURCE -fsanitize=fuzzer,address -Wl,--exclude-libs,ALL -o hidden \
        "$ROOT/tests/targets/fuzz_target.c" "$OUT/fuzzbudget-link.o"
    touch hidden.budget
    run -125 fuzzbudget replay corpus -- ./hidden
    assert_output --partial "bytes are NOT counted"
    assert_output --partial "hidden.budget isn't read unless"
}

@test "set-up that waits for longer than an input may is no hang" {
    write_inputs
    OUTSIDE="sleep" run -0 fuzzbudget replay --time 50ms corpus -- "$FUZZER"
}

# bats test_tags=fuzzer
@test "minimize, probe and grow take one, and the searches pay for its start-up once" {
    printf 'a%0200d' 0 >long
    WORK=bytes run -0 fuzzbudget minimize -i long -o short -- "$FUZZER"
    assert_equal "$(wc -c <short)" 1
    clang -fsanitize=fuzzer -o table "$ROOT/docs/examples/fuzz_target.c"
    printf '\2\0\0\0%032d' 0 >rows
    run -1 fuzzbudget probe -o found rows -- ./table
    assert_output --partial "about 16 bytes per unit"
    printf 'name: value\nlist: a, b, c\n' >seed
    KIND=bytes run -1 fuzzbudget grow --first --duration 2m seed -- "$FUZZER-growing"
    assert_output --partial "allocation grows as n^"
    touch starts
    KIND=none STARTS=$PWD/starts run -0 fuzzbudget grow --writable starts -j1 --duration 3s --json out.json seed -- "$FUZZER-growing"
    (($(wc -c <starts) * 4 < $(jq .executions out.json)))
    : >starts
    KIND=none STARTS=$PWD/starts run -0 fuzzbudget probe --writable starts seed -- "$FUZZER-growing"
    [[ $output =~ ([0-9]+)\ executions ]]
    (($(wc -c <starts) * 4 < BASH_REMATCH[1]))
}

# bats test_tags=fuzzer
@test "fuzz goes on after findings, keeps few of each, and resumes" {
    write_inputs
    export WORK=two
    run -1 fuzzbudget fuzz -i corpus -o out --no-grow -j2 -- "$FUZZER" -seed=1 -runs=400
    assert_output --partial "2 defects"
    assert_equal "$(jq length out/failures.json)" 2
    assert_bad out/campaign/default/crashes/*
    (($(grep -c 'ERROR: fuzzbudget' out/logs/target.log) > $(find out/campaign/default/crashes -type f | wc -l) * 2))
    (($(jq .numberOfCoveredBranches out/summary.json) > 5))
    grep -q read_palette out/report.html
    run -0 ls out/campaign/default/queue
    run -1 grep -v '^id:[0-9]*,time:[0-9]*,orig:' <<<"$output"
    eval "run -71 $(jq -r '.[0].replay' out/failures.json)"
    ls out/campaign/default/crashes >before
    printf 'dd' >corpus/new
    run -1 fuzzbudget fuzz -i corpus -o out --no-grow --duration 1s -- "$FUZZER"
    assert_output --partial resuming
    assert_equal "$(comm -23 before <(ls out/campaign/default/crashes))" ""
    assert_equal "$(find out/campaign/default/queue -name '*-good' -o -name '*-new' | wc -l)" 2
    run -1 fuzzbudget triage out
}

# bats test_tags=fuzzer
@test "fuzz takes a queue entry that has become a finding out of the way" {
    write_inputs
    cp bad corpus
    run -0 fuzzbudget fuzz -i corpus -o out --no-grow -- "$FUZZER" -runs=10
    WORK=bytes run -1 fuzzbudget fuzz -o out --no-grow -- "$FUZZER" -runs=100 -seed=1
    refute_output --partial "nothing more is fuzzed"
    cmp bad out/campaign/default/crashes/*"$(sha1sum <bad | cut -c-40)"
    assert_equal "$(find out/campaign/default/queue -name '*-bad' | wc -l)" 0
}

# bats test_tags=fuzzer
@test "fuzz stops if the empty input is a finding, and tells of crashes that don't repeat" {
    sized seed 10000
    WORK=fixed AMOUNT=2000000 run -1 fuzzbudget fuzz --bytes 1M -i seed -o out --no-grow -- "$FUZZER"
    assert_output --partial "nothing more is fuzzed"
    write_inputs
    WORK=late-crash AMOUNT=6 run -1 fuzzbudget fuzz -i corpus -o late --no-grow -- "$FUZZER" -runs=50 -seed=1
    assert_output --regexp "warning: libFuzzer saved .* that fuzzbudget didn't cause"
}

@test "the manual's walk from a harness to a gate works as it is written" {
    cp "$ROOT/docs/examples/fuzz_target.c" .
    mkdir corpus
    printf '\1\0\0\0%016d' 0 >corpus/one
    printf '\10\0\0\0%0128d' 0 >corpus/eight
    statuses=
    while read -r line; do
        run bash -c "${line/10m/3s}" </dev/null
        statuses+=$status
    done < <(sed -n '/^### From a harness/,/^### The/s/^       //p' "$ROOT/docs/fuzzers.md")
    assert_equal "$statuses" 001000
    clang -fsanitize=fuzzer fuzz_target.c -o fuzzer
    run -1 fuzzbudget replay --quiet --budget fuzzer.budget corpus -- ./fuzzer
}
