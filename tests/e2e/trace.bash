# Running targets under --trace in the tests.
# shellcheck disable=SC2034,SC2154

PAGES=$TARGETS/pages
PAGES_BUILDS=("$PAGES" "$PAGES"-{static,musl,musl-static})
HUGE=$((1 << 30))

# traced STATUS ARGUMENTS...: `fuzzbudget run --trace`, which must end with that status
traced() {
    run "-$1" timeout -s KILL 60 fuzzbudget run --trace "${@:2}"
}

# soon COMMAND...: waits up to ten seconds for it to succeed
soon() {
    local tries
    for ((tries = 0; tries < 200; tries++)); do
        "$@" && return
        sleep 0.05
    done
    fail "never true: $*"
}

# is_in_state LETTERS PID: a process that is gone is in state X
is_in_state() {
    local state
    state=$(ps -o state= -p "$2") || state=X
    [[ $1 == *$state* ]]
}
