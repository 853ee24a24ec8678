# What the end-to-end tests share. Each test runs in an empty folder of its own.
# shellcheck disable=SC2034,SC2154

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
OUT=$(cd "$ROOT" && cd "${BUILD:-build}" && pwd)
LIB=$OUT/libfuzzbudget.so
TARGETS=$OUT/targets
PATH=$OUT:$PATH
ABORTED=134

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ulimit -c 0
    export XDG_STATE_HOME=$BATS_FILE_TMPDIR/state
    unset "${!FUZZBUDGET_@}" GITHUB_ACTIONS
    exec </dev/null
}

# guarded [SETTING=VALUE]... COMMAND...: runs it with the library. Settings lose their prefix, and
# BEHIND names a library to preload after ours.
guarded() {
    local variables=()
    while [[ $1 =~ ^[A-Z_]+= ]]; do
        variables+=("FUZZBUDGET_$1")
        shift
    done
    timeout -s KILL 60 env "${variables[@]}" LD_PRELOAD="$LIB${BEHIND:+ $BEHIND}" "$@"
}

# assert_tripped bytes|time|output|stack
assert_tripped() {
    assert_failure $ABORTED
    assert_line "SUMMARY: fuzzbudget: ${1/bytes/allocation}-budget-exceeded"
}

assert_quiet() {
    assert_success
    refute_output --partial fuzzbudget:
}

# sized NAME BYTES: makes a file of that many bytes
sized() {
    head -c "$2" /dev/zero >"$1"
}

# Writes the twins of tests/cases to $CASES, once for each test file.
make_cases() {
    CASES=$BATS_FILE_TMPDIR/cases
    [[ -d $CASES ]] || /usr/bin/python3 "$ROOT/tests/cases/make_inputs.py" "$CASES"
}
