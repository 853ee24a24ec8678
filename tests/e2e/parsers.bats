#!/usr/bin/env bats
# Debian's stock programs, under the default budget.
# shellcheck disable=SC2317

load common

# each_case TWIN CHECK: calls CHECK NAME BUDGET after running each parser on that twin.
each_case() {
    make_cases
    local name command budget file words count=0
    while IFS=$'\t' read -r name _ command budget _; do
        file=$(echo "$CASES/$name.$1".*)
        eval "words=(${command//@@/\"\$file\"})"
        echo "$name"
        # A slow machine could run out of time first, while it touches the memory.
        [[ $1 != bad || $budget != allocation ]] || words=(TIME=none "${words[@]}")
        if [[ $command == *@@* ]]; then
            run guarded "${words[@]}" </dev/null
        else
            run guarded "${words[@]}" <"$file"
        fi 2>/dev/null
        "$2" "$name" "$budget"
        count=$((count + 1))
    done < <(tail -n +2 "$ROOT/tests/cases/cases.tsv")
    assert_equal "$count" 12
}

@test "every bad file trips" {
    check() {
        assert_line --regexp "^SUMMARY: fuzzbudget: (${2/either/time|allocation})-budget-exceeded"
        # With a bare preload tar's child dies, and tar reports that.
        if [[ $1 == tar_child_xz ]]; then assert_failure 2; else assert_failure "$ABORTED"; fi
    }
    each_case bad check
}

@test "no twin trips" {
    check() {
        refute_output --partial fuzzbudget:
        ((status < 124))
    }
    each_case ok check
}

@test "ordinary programs give the same output and status" {
    seq 20000 >numbers
    local script expected
    # shellcheck disable=SC2016
    for script in 'sort -r numbers | cksum' 'xz -1 <numbers | xz -d | cksum' 'jq -s add numbers' \
        'tar -czf - numbers | tar -tzf -' 'grep -c x numbers' 'cat missing' 'timeout 0.1 sleep 5' \
        'trap "echo urgent" URG; kill -URG $$' 'make -s -f /dev/null nothing' 'yes | head -n 1' \
        'echo "int main(){}" | cc -x c -o a.out - && ./a.out'; do
        run sh -c "$script"
        expected="$status $output"
        run guarded sh -c "$script"
        assert_equal "$status $output" "$expected"
    done
}
