#!/usr/bin/env bash
# Holds each folder of src/ to the folders before it, as docs/architecture.md lists them.
set -euo pipefail
cd "$(dirname "$0")/../src"

layers=(base binary trace run defects probe grow report campaign commands)
status=0
if [[ $(printf '%s/\n' "${layers[@]}" | sort) != "$(printf '%s\n' */ | sort)" ]]; then
    echo "check-layers: the folders of src/ aren't these: ${layers[*]}" >&2
    status=1
fi
allowed=core
for folder in "${layers[@]}"; do
    allowed+="|$folder"
    if grep -rn '^#include "' "$folder" | grep -vE "\"($allowed)/"; then
        echo "check-layers: src/$folder may not use that" >&2
        status=1
    fi
done
if grep -rnE '(^|[^_a-z])fork\(' . | grep -v '^./base/process.c'; then
    echo "check-layers: only process_fork may fork, because it makes sure that there are no threads" >&2
    status=1
fi
exit $status
