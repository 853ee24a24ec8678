#!/usr/bin/env bash
# soak.sh [ITERATIONS]: fuzzes a harmless threaded harness while other work loads every core, with
# libFuzzer and then with afl-fuzz. Fails on any finding, or if under afl-fuzz the harness's memory
# or descriptors grow.
set -euo pipefail
cd "$(dirname "$0")/.."

iterations=${1:-10000000}
work=build/soak
scripts/deps.sh build afl
make -s preload
rm -rf $work
mkdir -p $work/seeds
echo seed >$work/seeds/seed
AFL_QUIET=1 afl-clang-fast -O2 -pthread -o $work/harness tests/bench/soak.c
clang -O2 -pthread -fsanitize=fuzzer -o $work/libfuzzer tests/bench/soak.c

started=()
trap 'kill "${started[@]}" 2>/dev/null || true' EXIT
for _ in $(seq "$(nproc)"); do
    while :; do :; done &
    started+=($!)
done

# An iteration requests and writes exactly its allowance, so one byte too many is a finding.
export FUZZBUDGET_LOG=$work/log FUZZBUDGET_TIME=100ms SOAK_PID_FILE=$work/pid
export FUZZBUDGET_BYTES=20000 FUZZBUDGET_BYTES_PER_BYTE=10
all_budgets=(FUZZBUDGET_WRITTEN=1000 FUZZBUDGET_WRITTEN_PER_BYTE=1 FUZZBUDGET_STACK=64K)

# Only an iteration that is within the floors, with no other budget on, takes the shortcut.
for settings in "${all_budgets[*]}" FUZZBUDGET_BYTES=20040; do
    # shellcheck disable=SC2086
    env $settings LD_PRELOAD="$PWD/build/libfuzzbudget.so" $work/libfuzzer -seed=1 -max_len=16 \
        -runs="$iterations" -artifact_prefix=$work/ 2>&1 | tail -n 1
    [[ ! -s $work/log ]]
done

env "${all_budgets[@]}" AFL_PRELOAD="$PWD/build/libfuzzbudget.so" \
    AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 \
    afl-fuzz -i $work/seeds -o $work/out -s 1 -t 10000 -E "$iterations" -- $work/harness >$work/afl.log &
fuzzer=$!
started+=("$fuzzer")

# A line of "KiB descriptors" every five seconds.
while sleep 5 && kill -0 $fuzzer 2>/dev/null; do
    process=/proc/$(cat $work/pid)
    descriptors=("$process"/fd/*)
    awk -v fds=${#descriptors[@]} '/^RssAnon/ {print $2, fds}' "$process/status" >>$work/samples || true
done
wait $fuzzer

read -r first_kib first_fds < <(head -n 1 $work/samples)
read -r last_kib last_fds < <(tail -n 1 $work/samples)
stat_of() {
    awk -v name="$1" '$1 == name {print $3}' $work/out/default/fuzzer_stats
}
echo "$(stat_of execs_done) iterations in $(stat_of run_time) s: $(stat_of saved_crashes) crashes," \
    "$(stat_of saved_hangs) hangs; private memory $first_kib to $last_kib KiB; descriptors $first_fds to $last_fds"
[[ $(stat_of saved_crashes) == 0 && ! -s $work/log ]]
((last_kib <= first_kib + 256 && last_fds == first_fds))
