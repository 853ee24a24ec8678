# Running libFuzzer binaries in the tests. An input is bad if its first byte is odd.
# shellcheck disable=SC2034,SC2154

FUZZER=$TARGETS/libfuzzer
CRASHED=77

# saves bytes|time|output|stack [SETTING=VALUE]... COMMAND...: it trips, and only bad inputs are saved
saves() {
    rm -f crash-*
    run guarded "${@:2}" -seed=1
    assert_saved "$1"
}

assert_saved() {
    assert_failure $CRASHED
    assert_line "SUMMARY: fuzzbudget: ${1/bytes/allocation}-budget-exceeded"
    assert_bad crash-*
}

assert_bad() {
    local file
    for file in "$@"; do
        (($(od -An -N1 -tu1 "$file") % 2)) || fail "$file is no bad input"
    done
}

write_inputs() {
    mkdir -p corpus
    printf 'bb' >corpus/good
    printf 'ab' >bad
}
