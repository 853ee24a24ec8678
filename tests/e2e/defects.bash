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
    jq 'map(del(.timeNs, .residentBytes, .worstInput.timeNs, .worstInput.residentBytes))' "$1/failures.json"
    cut -d, -f1-3,5-6 "$1/inputs.csv"
    cat "$1"/{summary.json,coverage.csv}
}

NEAR=$TARGETS/near-gcc-O2-g

# near FOLDER KIND...: for each kind, a smaller count by the plain way, and a larger by another
near() {
    local kind
    mkdir -p "$1"
    for kind in "${@:2}"; do
        echo "${kind}p2000000" >"$1/${kind}1"
        echo "${kind}w90000000" >"$1/${kind}2"
    done
}

# repeated TEXT COUNT
repeated() {
    /usr/bin/python3 -c 'import sys; print(sys.argv[1] * int(sys.argv[2]), end="")' "$@"
}

# edited NAME SED-SCRIPT FLAG...: builds the target again after an edit
edited() {
    sed "$2" "$ROOT/tests/targets/near_defects.c" >"$1.c"
    gcc -D_GNU_SOURCE -O2 "-I$ROOT/tests/targets" -o "$1" "$1.c" "${@:3}"
}
