#!/usr/bin/env bats
# fuzz as the whole hunt, and what a maintainer is told of a defect.

load common
load defects

# Two requests, of which the larger comes second and has the smaller first input.
build_parser() {
    mkdir -p "src dir" corpus
    cat >"src dir/a,b.c" <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
char *volatile block;
__attribute__((noinline)) static char *xmalloc(size_t size) { return malloc(size); }
static size_t number(void) { size_t count = 0; return scanf("%zu", &count) == 1 ? count : 0; }
__attribute__((noinline)) static void read_names(void) { block = xmalloc(number()); /* <b>100%</b> */ }
__attribute__((noinline)) static void parse_allocation_table(void) { block = xmalloc(number()); }
__attribute__((noinline)) static void fill(void) { for (size_t n = number(); n--;) memset(malloc(1000), 1, 1000); }
int main(void) { read_names(); parse_allocation_table(); fill(); return 0; }
END
    cc -g -O0 -o parser "$PWD/src dir/a,b.c"
    echo 900000000 1 >corpus/names
    echo 1 300000001 >corpus/table-small
    echo 1 900000000001 >corpus/table-large
}

@test "a defect leads with what its worst input does and where, and the worst defect comes first" {
    build_parser
    run -1 fuzzbudget triage -o out corpus -- ./parser
    assert_line "1. a 15-byte file requests 838.2 GiB, in parse_allocation_table, a,b.c:8"
    assert_line "2. a 12-byte file requests 858.3 MiB, in read_names, a,b.c:7"
    assert_line --partial "source:   __attribute__((noinline)) static void read_names(void)"
    assert_line --partial "memory:   requested, but never more than"
    assert_line "    builds:   parser with build id $(readelf -n parser | sed -n 's/.*Build ID: //p')"
    assert_regex "$(grep -o '<h3>.*</h3>' out/report.html | xargs -0)" "838.2 GiB, in parse_allocation_table.*read_names"
    by_hand=$(sed -n 's/^    by hand:  //p' <<<"$output" | head -n 1)
    run -0 bash -c "$by_hand"
    assert_line --regexp "mmap\(NULL, 9000000[0-9]{5},"
    strip parser
    run -1 fuzzbudget replay corpus -- ./parser
    refute_output --regexp '@[0-9a-f]{8}'
}

@test "memory that is touched is told from memory that is requested, and a stopped run says at least" {
    build_parser
    echo 1 1 100000000 >input
    run -1 fuzzbudget replay --bytes 20M --time 20s input -- ./parser
    assert_line --regexp "^1\. a 14-byte file requests and touches at least .* MiB, in fill, a,b.c:9"
    run -1 fuzzbudget replay --time 50ms input -- sh -c 'read -r line; while :; do :; done'
    assert_line --regexp "^1\. a 14-byte file takes at least "
}

@test "under GitHub Actions each new defect is an annotation, and a file's name is no command" {
    build_parser
    run -1 fuzzbudget replay --write-known known corpus/table-* -- ./parser
    mv corpus/names 'corpus/##[error]<i>*x*'
    export GITHUB_ACTIONS=true GITHUB_WORKSPACE=$PWD GITHUB_STEP_SUMMARY=$PWD/summary.md
    echo earlier >summary.md
    run -1 fuzzbudget replay --known known corpus -- ./parser
    assert_line --index 0 --regexp '^::stop-commands::[0-9a-f]{32}$'
    assert_equal "${lines[-2]}" "::${lines[0]##*::}::"
    assert_regex "${lines[-1]}" '^::error file=src dir/a%2Cb.c,line=7,title=a 12-byte file requests 858.3 MiB%2C in read_names[^:]*::.*100%25</b>.*%0A'
    assert_equal "$(head -n 3 summary.md)" $'earlier\n\n<h3>fuzzbudget: 1 new defect</h3>'
    grep -qF '##[error]&lt;i&gt;*x*' summary.md
    assert_equal "$(grep -c '^$' summary.md)" 2
    run -125 fuzzbudget replay missing -- ./parser
    assert_equal "${lines[-1]}" "::${lines[0]##*::}::"
}

# stop_at WORDS ARGUMENTS...: runs fuzz, and interrupts it once it has told of each of the WORDS
stop_at() {
    /usr/bin/python3 -c 'import signal, subprocess, sys
wanted = sys.argv[1].split()
fuzz = subprocess.Popen(sys.argv[2:], stderr=subprocess.PIPE, text=True,
                        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
for line in fuzz.stderr:
    print(line, end="", flush=True)
    left = [word for word in wanted if "found after" not in line or word not in line]
    if wanted and not left:
        fuzz.send_signal(signal.SIGINT)
    wanted = left
sys.exit(fuzz.wait())' "$1" "$OUT/fuzzbudget" fuzz --duration 2m "${@:2}"
}

@test "fuzz probes and grows under --trace and without afl-fuzz, and tells of each defect as it comes" {
    mkdir seeds bin
    /usr/bin/python3 -c 'import sys, zlib
body = b"MADE:\0\0\0\7;--------"
sys.stdout.buffer.write(body + zlib.crc32(body).to_bytes(4, "big"))' >seeds/field
    run -1 stop_at 22-byte --trace -i seeds -o traced -- "$TARGETS/fields-for-tracing" be32
    assert_line --partial "the fuzzer is left out, because a fuzzer can't run under --trace"
    assert_line --regexp "found after .*: a 22-byte file requests .*, for main"
    ls traced/probed/*
    printf 'a, b' >seeds/field
    ln -s "$(command -v addr2line)" bin/
    PATH=$PWD/bin run -1 stop_at n^2 -i seeds -o alone -- "$TARGETS/growing" bytes
    assert_line --partial "the fuzzer is left out, because afl-fuzz isn't on the PATH"
    run -1 fuzzbudget replay alone -- "$TARGETS/growing" bytes
}

@test "grow writes a page that replay doesn't take for an input, and spares somebody else's" {
    printf 'a, b' >seed
    run -1 fuzzbudget grow --first -o grown seed -- "$TARGETS/growing" bytes
    grep -q 'allocation grows as n^2' grown/report.html
    run -1 fuzzbudget replay grown -- "$TARGETS/growing" bytes
    refute_output --partial report.html
    echo mine >grown/report.html
    run -1 fuzzbudget grow --first -o grown seed -- "$TARGETS/growing" bytes
    assert_equal "$(<grown/report.html)" mine
}

@test "a hunt with no fuzzer that has tried next to nothing is no pass" {
    echo tea >seed
    run -125 fuzzbudget fuzz --trace -i seed -o out --duration 1ms -- sh -c 'sleep 0.2; cat'
    assert_output --partial "patterns were tried"
    grep -q "0 defects, but no pass" out/report.html
}

@test "a hunt whose searches can't save what they find is no pass" {
    mkdir growing probing
    touch growing/grown probing/probed
    printf 'a, b' >seed
    run -125 fuzzbudget fuzz --trace --no-hints -i seed -o growing --duration 2m -- "$TARGETS/growing" bytes
    assert_output --partial "growing failed"
    build_parser
    echo 1000000 1 0 >seed
    run -125 fuzzbudget fuzz --trace --no-grow -i seed -o probing --duration 2m -- ./parser
    assert_output --partial "probing failed"
}

@test "a parser that is killed behind a wrapper is no pass" {
    echo tea >input
    # shellcheck disable=SC2016
    run -125 fuzzbudget replay input -- sh -c 'sh -c "cat; kill -KILL \$\$"; exit $?'
    assert_output --partial "exited with status 137"
}
