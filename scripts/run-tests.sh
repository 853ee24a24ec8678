#!/usr/bin/env bash
# run-tests.sh TEST...: runs built unit tests and .bats files, and counts the results.
# It installs and builds nothing. A skipped test fails the run in CI.
set -uo pipefail

results=$(mktemp)
trap 'rm -f "$results"' EXIT
export INSTALL_NOTHING=1 BATS_LIB_PATH=${BATS_LIB_PATH:-/usr/lib/bats}

for test in "$@"; do
    echo "# $test"
    before=$(grep -c '^not ok' "$results")
    case $test in
    *.bats) bats --tap "$test" ;;
    *) CMOCKA_MESSAGE_OUTPUT=TAP "$test" ;;
    esac 2>&1 </dev/null | tee -a "$results" && continue
    if [[ $(grep -c '^not ok' "$results") == "$before" ]]; then
        echo "not ok - $test ended abnormally" | tee -a "$results"
    fi
done

skipped=$(grep -ci '^ok .*# skip' "$results")
passed=$(($(grep -c '^ok ' "$results") - skipped))
failed=$(grep -c '^not ok' "$results")
grep '^not ok' "$results"
if ((skipped)); then
    echo "$passed passed, $failed failed, $skipped skipped"
else
    echo "$passed passed, $failed failed"
fi
((failed == 0 && passed > 0)) && { ((skipped == 0)) || [[ -z ${CI:-} ]]; }
