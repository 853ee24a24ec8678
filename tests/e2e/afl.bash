# Running the real afl-fuzz in the tests.
# shellcheck disable=SC2154

export AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1

# The seed's first byte is even, which the test harness takes for a good input.
# PRELOAD_BY names the variable that loads the library.
start_fuzzer() {
    mkdir -p seeds
    [[ -e seeds/seed ]] || printf 'bb' >seeds/seed
    rm -rf out log
    FUZZBUDGET_LOG=$PWD/log setsid -w timeout -s INT 120 env "${PRELOAD_BY:-AFL_PRELOAD}=$LIB" \
        afl-fuzz -i seeds -o out -s 1 "$@" >afl.txt 2>&1 3>&-
}

findings() {
    find out -path "*/$1/id*" -type f | sort
}

explain() {
    tail -n 15 afl.txt
    head -n 40 log
    fail "$1"
}

# fuzz_cleanly EXECUTIONS AFL_ARGUMENTS...: no crash, and no report or warning either.
fuzz_cleanly() {
    fuzz_without_crash "$@"
    [[ ! -s log ]] || explain "the library spoke: $*"
}

fuzz_without_crash() {
    start_fuzzer -t 5000 -E "$@" || explain "afl-fuzz failed: $*"
    grep -q 'Execution limit was reached\|aborted programmatically' afl.txt || explain "afl-fuzz stopped early: $*"
    [[ -z $(findings crashes) ]] || explain "false crashes: $*"
}

# fuzz_until_crash bytes|time|output|stack AFL_ARGUMENTS...
fuzz_until_crash() {
    AFL_BENCH_UNTIL_CRASH=1 start_fuzzer -V 60 "${@:2}" || explain "afl-fuzz failed: $*"
    [[ $(findings crashes) == *sig:06* ]] || explain "no crash: $*"
    grep -q "SUMMARY: fuzzbudget: ${1/bytes/allocation}-" log || explain "no report: $*"
}

is_bad_input() {
    (($(od -An -N1 -tu1 "$1") % 2))
}

assert_only_true_crashes() {
    local file
    for file in $(findings crashes); do
        is_bad_input "$file" || explain "$file is a false crash"
    done
}

afl_major() {
    afl-fuzz -h 2>&1 | grep -o 'afl-fuzz++[0-9]*' | head -n 1 | tr -dc 0-9
}
