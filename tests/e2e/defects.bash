# Inputs for the parser with planted defects, and a budget that they break.
# shellcheck disable=SC2034,SC2154

DEFECTS=$TARGETS/defects
TIGHT=(--bytes 1M --time 200ms)

# plant FOLDER KIND...: four inputs of each kind, in different scales and depths
plant() {
    local kind scale depths=(0 1 5 60)
    mkdir -p "$1"
    for kind in "${@:2}"; do
        for scale in 1 2 3 4; do
            printf "%s\\x0$scale\\x${depths[scale - 1]}" "$kind" >"$1/$kind$scale"
        done
    done
}

# groups FOLDER: a line for each failure, with its inputs' names
groups() {
    jq -r '.[].inducingInputs | map(sub(".*/"; "")) | join(" ")' "$1/failures.json" | sort
}

# Everything in a triage's files that doesn't depend on the clock or on pids.
stable_part() {
    jq 'map(del(.timeNs, .residentBytes))' "$1/failures.json"
    cut -d, -f1-3,5-6 "$1/inputs.csv"
    cat "$1"/{summary.json,coverage.csv}
}
