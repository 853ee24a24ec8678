#!/usr/bin/env bats
# Exit status 0 is earned, and fuzzbudget itself overwrites nothing of the user's.
# shellcheck disable=SC2016

load common

corpus() {
    mkdir corpus
    echo aaaa >corpus/a
    echo bbbb >corpus/b
}

# build NAME CODE FLAG...: a program in which CODE follows the reading of one byte, `c`
build() {
    printf '%s\n' '#include <stdio.h>' '#include <stdlib.h>' 'void *volatile sink;' \
        "int main(int argc, char **argv) { int c = getc(fopen(argv[1], \"r\")); $2 }" >"$1.c"
    "${COMPILER:-gcc}" -w -g -o "$1" "$1.c" "${@:3}"
}

@test "a parser that never ran is an error in every command, and in its JUnit" {
    corpus
    for command in "replay corpus" "triage -o out corpus" "grow corpus" "fuzz -i corpus -o campaign --duration 9s"; do
        rm -f results.xml
        # shellcheck disable=SC2086
        run -125 fuzzbudget $command --junit results.xml -- /usr/bin/python3 missing.py @@
        assert_output --partial "never read its input, and exited with status 2"
        run -0 grep -c '<error type="unjudged" message=".*never read' results.xml
    done
    run -125 fuzzbudget probe corpus/a -- /bin/false @@
    run -125 fuzzbudget calibrate -o budget corpus -- /bin/false @@
    assert [ ! -e budget ]
}

@test "one input that isn't read is unjudged, also after a merge, and a finding still stands" {
    corpus
    choosy=(-- sh -c 'case $1 in */a) cat "$1" ;; */c) kill -SEGV $$ ;; esac' sh @@)
    run -125 fuzzbudget replay --json out.json corpus "${choosy[@]}"
    assert_line "2 inputs: 1 ok, 0 findings, 1 unjudged"
    assert_equal "$(jq -r '.inputs[] | select(.verdict == "unjudged").path' out.json)" corpus/b
    run -0 fuzzbudget triage --shard 1/2 -o out corpus "${choosy[@]}"
    run -125 fuzzbudget triage --shard 2/2 -o out corpus "${choosy[@]}"
    run -125 fuzzbudget triage --merge out
    assert_output --regexp "can't judge [^ ]*corpus/b"
    echo c >corpus/c
    run -1 fuzzbudget replay corpus "${choosy[@]}"
}

@test "a run that fails early replaces an earlier JUnit with its error" {
    corpus
    run -0 fuzzbudget replay --junit results.xml corpus -- cat
    run -125 fuzzbudget replay --junit results.xml corpus -- "$TARGETS/behave-static"
    run -0 grep -c "errors=\"1\"" results.xml
}

@test "an input that can't be copied whole is no pass" {
    build parser 'sink = malloc(1 << 30);'
    mkdir corpus
    sized corpus/large 100000
    run -125 "$TARGETS/without" namespaces bash -c \
        'trap "" XFSZ; ulimit -f 50; exec fuzzbudget replay corpus -- ./parser @@'
    assert_output --partial "can't copy corpus/large"
}

@test "a seed of grow that crashes is a finding, and a search of nothing is no pass" {
    build parser 'abort();'
    echo abc >seed
    run -1 fuzzbudget grow --write-known known seed -- ./parser @@
    assert_line --regexp "defect: +[0-9a-f]{12} +SIGABRT"
    run -125 fuzzbudget grow --known known seed -- ./parser @@
    assert_output --partial "nothing was searched"
}

@test "a search that tried too little is no pass" {
    echo abc >seed
    run -125 fuzzbudget grow -j1 --duration 1s seed -- sh -c 'cat; sleep 0.4'
    assert_output --regexp "it tried only [0-9]+ pattern"
    refute_output --partial "no super-linear growth"
}

@test "an overflowing reallocarray is charged" {
    build parser 'sink = reallocarray(NULL, (size_t)c << 40, (size_t)c << 40);'
    echo a >input
    run -71 fuzzbudget run -- ./parser input
}

@test "the user's options for ASan hide neither a request nor a deep stack" {
    echo a >input
    COMPILER=clang build huge 'sink = malloc((size_t)c << 27);' -fsanitize=address
    ASAN_OPTIONS=allocator_may_return_null=1 run -1 fuzzbudget replay input -- ./huge @@
    assert_line "1 input: 0 ok, 1 finding (1 allocation)"
    COMPILER=clang build deep 'char frame[4000]; sink = frame; return argc < 150 && main(argc + 1, argv);' -fsanitize=address
    ASAN_OPTIONS=detect_stack_use_after_return=1 run -1 fuzzbudget replay --stack 200K input -- ./deep @@
    assert_line "1 input: 0 ok, 1 finding (1 stack)"
}

@test "a panic of a Go program with cgo is a crash" {
    printf '%s\n' 'package main' 'import ("os"; _ "os/user")' \
        'func main() { data, _ := os.ReadFile(os.Args[1]); os.Exit(int(data[100])) }' >panic.go
    GOCACHE=$OUT/obj/go GO111MODULE=off CGO_ENABLED=1 go build -o parser panic.go
    echo a >input
    run -1 fuzzbudget replay input -- ./parser @@
    assert_line "1 input: 0 ok, 1 finding (1 crash)"
}

@test "a known defect is called fixed only if its own input passes" {
    corpus
    build parser 'if (c == 97) sink = malloc(c * 9000000L);'
    build fixed 'return 1;'
    run -1 fuzzbudget replay --write-known known corpus -- ./parser @@
    run -0 fuzzbudget replay --known known corpus/b -- ./parser @@
    assert_line --partial "1 known defect did not show, but no input"
    refute_output --partial "Good news"
    run -0 fuzzbudget replay --known known corpus -- ./fixed @@
    assert_line --partial "Good news: 1 known defect is fixed"
    assert_output --partial "exited non-zero on every input"
}

@test "a program that a wrapper runs is no input, and one that is read is" {
    build parser 'static const char pad[3 << 20] = {1}; sink = malloc((size_t)pad[c] + (1 << 30));'
    echo a >input
    for wrapper in "timeout 9" env "nice env A=1 timeout 9"; do
        # shellcheck disable=SC2086
        for guard in "" --trace; do
            run -71 fuzzbudget run $guard -- $wrapper ./parser input
            assert_output --partial "for a 2-byte input"
        done
        # shellcheck disable=SC2086
        run guarded $wrapper ./parser input
        assert_tripped bytes
    done
    run -0 fuzzbudget run -- ./parser ./parser
    run -0 fuzzbudget run -- timeout 9 ./parser ./parser
}

@test "an earlier output is no input, even if it is written only after the request" {
    build parser 'sink = malloc(1 << 30); fclose(fopen(argv[2], "w"));'
    echo a >input
    for guard in "" --trace; do
        sized output 3000000
        run -71 fuzzbudget run $guard -- ./parser input output
        sized output 3000000
        run -72 fuzzbudget run $guard --written 1M -- sh -c 'cat "$1"; head -c 3000000 /dev/zero >"$2"' sh input output
    done
    sized output 3000000
    run guarded ./parser input output
    assert_tripped bytes
}

@test "a file that is edited in place stays the input" {
    build parser 'fputc(c, fopen(argv[1], "a")); fflush(NULL); sink = malloc(1 << 30);'
    sized input 3000000
    run -0 fuzzbudget run -- ./parser input
}

@test "a bomb is a finding by default, but not for the bare library" {
    echo a >input
    bomb=(sh -c 'read -r line; head -c 300M /dev/zero >/dev/null')
    run -1 fuzzbudget replay --time 30s input -- "${bomb[@]}"
    assert_line "1 input: 0 ok, 1 finding (1 output)"
    run -72 fuzzbudget run --time 30s -- "${bomb[@]}" <input
    run -0 fuzzbudget replay --time 30s --written none input -- "${bomb[@]}"
    run -0 guarded TIME=30s "${bomb[@]}" <input
}

@test "no output replaces a file that the command uses" {
    corpus
    cp /bin/cat parser
    echo 'time f' >known
    echo FUZZBUDGET_BYTES=1M >budget
    before=$(md5sum corpus/* known budget parser)
    for flag in --json --junit; do
        for file in corpus/b ./known budget parser new-known; do
            run -125 fuzzbudget replay --known known --write-known new-known --budget budget $flag $file corpus -- ./parser
            assert_output --partial "$flag would overwrite"
            rm -f new-known
        done
    done
    run -125 fuzzbudget run --json corpus/a -- cat corpus/a
    run -125 fuzzbudget calibrate -o corpus/a corpus -- cat
    assert_equal "$(md5sum corpus/* known budget parser)" "$before"
}

@test "triage doesn't replace a report that isn't its own" {
    corpus
    mkdir docs
    echo mine >docs/report.html
    run -125 fuzzbudget triage -o docs corpus -- cat
    assert_equal "$(cat docs/*)" mine
    run -0 fuzzbudget triage -o out corpus -- cat
    run -0 fuzzbudget triage -o out corpus -- cat
}

@test "--write-known keeps what is added while it runs, by hand or by other runs" {
    echo a >input
    echo '# mine' >known
    for signal in SEGV ABRT BUS ILL; do
        fuzzbudget replay -q --writable . --write-known known input -- \
            sh -c "cat; echo 'time by_hand_$signal' >>known; touch $signal; until [ -e SEGV -a -e ABRT -a -e BUS -a -e ILL ]; do sleep 0.1; done; kill -$signal \$\$" &
        jobs+=($!)
    done
    wait "${jobs[@]}" || assert_equal $? 1
    assert_equal "$(grep -c '^time by_hand' known) $(grep -c '^SIG' known)" "4 4"
}

# A campaign's folder, as somebody else may have made it.
foreign_folder() {
    mkdir -p theirs/failing-seeds
    echo a >theirs/failing-seeds/a
    jq -n --arg here "$PWD" '{schema_version: 1, command: ["cat"], directory: $here}' >theirs/campaign.json
    printf 'FUZZBUDGET_%s\n' "$@" >theirs/campaign.budget
}

@test "a folder's command is run only if this user has fuzzed it, or confirms it" {
    foreign_folder BYTES=1M
    run -125 fuzzbudget triage theirs
    assert_output --partial "add: -- cat"
    run -125 script -qec "fuzzbudget triage theirs" /dev/null <<<n
    run -0 script -qec "fuzzbudget triage theirs" /dev/null <<<y
    run -0 fuzzbudget fuzz -i theirs/failing-seeds -o mine --duration 1s -- cat
    run -0 fuzzbudget triage mine
    XDG_STATE_HOME=$PWD/other run -125 fuzzbudget triage mine
}

@test "a folder's budget gives only limits, and one that loosens the user's is always named" {
    build parser 'sink = malloc(1 << 30);'
    echo mine >mine.txt
    foreign_folder "LOG=$PWD/mine.txt" INPUT_SIZE=1G TIME=100ms
    run -1 fuzzbudget triage -q -o out theirs -- ./parser @@
    refute_output --partial loosens
    assert_equal "$(cat mine.txt)" mine
    foreign_folder BYTES=2G
    run -0 fuzzbudget triage -q -o out theirs -- ./parser @@
    assert_output --partial "loosens your budget, with FUZZBUDGET_BYTES=2G"
}

@test "nothing is written through a link that came with a folder" {
    echo mine >mine.txt
    for link in logs/default.log report.html shards campaign.budget; do
        rm -rf theirs
        foreign_folder BYTES=1M
        mkdir theirs/logs
        ln -sf "$PWD/mine.txt" theirs/$link
        run -125 fuzzbudget fuzz -i theirs/failing-seeds -o theirs --duration 1s -- cat
        assert_output --partial "is a link that leads out of the folder"
    done
    assert_equal "$(cat mine.txt)" mine
}
