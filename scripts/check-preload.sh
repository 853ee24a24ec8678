#!/usr/bin/env bash
# Holds the preload to its rules: what it may call, what it exports, and what it needs.
set -euo pipefail
cd "$(dirname "$0")/.."
export LC_ALL=C

build=${BUILD:-build}
library=$build/libfuzzbudget.so
status=0

complain() {
    echo "check-preload: $*" >&2
    status=1
}

# Object by object, because in the linked library a stray malloc would bind to our own hook.
objects=("$build"/obj/preload/*.o "$build"/obj/preload/{core,hunt}/*.o)
own=$(nm --defined-only --extern-only "${objects[@]}" | awk 'NF == 3 {print $3}' | sort -u)
listed=$(sed '/local:/,$d; s|/\*.*\*/||; s/global:\|[{;]//g' preload/exports.map | xargs -n1 | sort)
internal=$(comm -23 <(echo "$own") <(echo "$listed" | grep -v '^fuzzbudget_'))
for object in "${objects[@]}"; do
    name=$(basename "$object" .o).c
    allowed=$(awk -v name="$name:" '$1 == "any:" || $1 == name {$1 = ""; print}' preload/imports.txt | xargs -n1)
    stray=$(nm -u "$object" | awk '{print $NF}' | grep -vxF -e "$internal" -e "$allowed" | xargs) || true
    [[ -z $stray ]] || complain "$name calls what preload/imports.txt doesn't allow it: $stray"
done

exported=$(nm -D --defined-only "$library" | awk '{print $3}' | sort)
[[ $exported == "$listed" ]] ||
    complain "the exports differ from preload/exports.map: $(comm -3 <(echo "$exported") <(echo "$listed") | xargs)"

if nm -D -u "$library" | grep __tls_get_addr; then
    complain "a thread-local variable isn't declared with THREAD_LOCAL"
fi

foreign=$(readelf -d "$library" | awk '/NEEDED/ {print $NF}' | grep -vE '^\[(libc|libdl|libpthread|ld-linux.*)\.so') || true
[[ -z $foreign ]] || complain "the library needs more than glibc: $foreign"

exit $status
