#!/usr/bin/env bash
# run-tests.sh [--tag TAG]... TEST...: runs built unit tests and .bats files side by side, and counts
# the results. With --tag it runs only the bats tests that have one of those tags.
# It installs and builds nothing. A skipped test fails the run in CI.
set -uo pipefail

tags=()
while [[ ${1:-} == --tag ]]; do
    tags+=("${2:?--tag takes a name}")
    shift 2
done
results=$(mktemp)
trap 'rm -f "$results"' EXIT
export INSTALL_NOTHING=1 BATS_LIB_PATH=${BATS_LIB_PATH:-/usr/lib/bats}

# run_one TEST BATS_OPTIONS...
# shellcheck disable=SC2317 # parallel calls it
run_one() {
    local output
    output=$(case $1 in
        *.bats) bats --tap --timing --print-output-on-failure "${@:2}" "$1" ;;
        *) CMOCKA_MESSAGE_OUTPUT=TAP "$1" ;;
        esac 2>&1 </dev/null) ||
        grep -q '^not ok' <<<"$output" || output+=$'\n'"not ok - $1 ended abnormally"
    printf '# %s (%d s)\n%s\n' "$1" "$SECONDS" "$output"
}
export -f run_one

# tagged TAGS FILE...: the files that use one of the TAGS, which are joined by "|". Bats would find
# that out too, but slowly.
tagged() {
    grep -lE "^ *# *bats +(file|test)_tags=.*\<($1)\>" /dev/null "${@:2}"
}

# run_all JOBS FILTER TEST...
run_all() {
    local tag filters=()
    (($# > 2)) || return 0
    for tag in "${tags[@]:-}"; do
        filters+=(--filter-tags "${tag:+$tag,}$2")
    done
    parallel --jobs "$1" --quote run_one {} "${filters[@]}" ::: "${@:3}" ||
        echo "not ok - parallel ended abnormally"
}

tests=("$@")
((${#tags[@]} == 0)) || mapfile -t tests < <(tagged "$(IFS='|' && echo "${tags[*]}")" "$@")
mapfile -t timed < <(tagged timed "${tests[@]}")
{
    # Tests spend about half of their time waiting, so two share a core. One that is tagged "timed"
    # needs a fair part of a core by the wall clock, so those come last, and get a core each.
    run_all 200% '!timed' "${tests[@]}"
    run_all 100% timed "${timed[@]}"
} | tee "$results"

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
