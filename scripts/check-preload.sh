#!/usr/bin/env bash
# Holds the preload to its rules: which way its parts depend, what it may call, what it exports, and
# what it needs. It reads the objects, because in the linked library a stray malloc would bind to
# our own hook.
set -euo pipefail
cd "$(dirname "$0")/.."
export LC_ALL=C

build=${BUILD:-build}
library=$build/libfuzzbudget.so
# A folder may use those before it. "." is start.c.
layers=(core sys process report budget engines hooks api scripts hunt .)
status=0

complain() {
    echo "check-preload: $*" >&2
    status=1
}

layer_of() {
    local folder=. i
    [[ $1 != */* ]] || folder=${1%%/*}
    for i in "${!layers[@]}"; do
        [[ ${layers[i]} != "$folder" ]] || echo "$i"
    done
}

# symbols SOURCE NM_OPTIONS...
symbols() {
    nm "${@:2}" "$build/obj/preload/${1%.c}.o" | awk '{print $NF}'
}

mapfile -t sources < <(find preload -name '*.c' ! -path 'preload/link/*' -printf '%P\n' | sort)
listed=$(sed '/local:/,$d; s|/\*.*\*/||; s/global:\|[{;]//g' preload/exports.map | xargs -n1 | sort)

# A call of a hook, or through NEXT, is a call of libc.
declare -A home
for source in "${sources[@]}"; do
    for symbol in $(symbols "$source" --defined-only --extern-only |
        grep -v ^NEXT_ | grep -vxF "$(grep -v ^fuzzbudget_ <<<"$listed")"); do
        home[$symbol]=$source
    done
done

edges=
for source in "${sources[@]}"; do
    allowed=$(awk -v name="$source:" '$1 == "any:" || $1 == name {$1 = ""; print}' preload/imports.txt | xargs)
    layer=$(layer_of "$source")
    [[ -n $layer ]] || complain "$source is in no layer"
    for symbol in $(symbols "$source" --undefined-only); do
        used=${home[$symbol]:-}
        if [[ -z $used ]]; then
            [[ " $allowed " == *" ${symbol/#NEXT_/next:} "* ]] ||
                complain "$source calls ${symbol/#NEXT_/next:}, which preload/imports.txt doesn't allow it"
        elif (($(layer_of "$used") > layer)); then
            complain "$source uses $symbol of $used, which is in a later layer"
        fi
        edges+="$source ${used:-$source}"$'\n'
    done
done
tsort <<<"$edges" >/dev/null || complain "those modules use each other in a circle"

exported=$(nm -D --defined-only "$library" | awk '{print $3}' | sort)
[[ $exported == "$listed" ]] ||
    complain "the exports differ from preload/exports.map: $(comm -3 <(echo "$exported") <(echo "$listed") | xargs)"

if nm -D -u "$library" | grep __tls_get_addr; then
    complain "a thread-local variable isn't declared with THREAD_LOCAL"
fi

foreign=$(readelf -d "$library" | awk '/NEEDED/ {print $NF}' | grep -vE '^\[(libc|libdl|libpthread|ld-linux.*)\.so') || true
[[ -z $foreign ]] || complain "the library needs more than glibc: $foreign"

# See preload/layout.ld.
hot_end=$(readelf -SW "$library" | sed -n 's/.* \.eh_frame_hdr *PROGBITS *\([0-9a-f]*\) .*/\1/p')
((16#$hot_end <= 65536)) || complain "what a quiet execution uses ends at 0x$hot_end, past 64 KiB"

exit $status
