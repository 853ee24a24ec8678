#!/usr/bin/env bash
# Holds each folder of src/ to the folders that docs/architecture.md lets it use.
set -euo pipefail
cd "$(dirname "$0")/../src"

declare -A may_use=(
    [basics]='' [analysis]='' [fields]='' [mutator]=fields [symbols]=analysis [corpus]=analysis
    [output]=analysis [tracing]='analysis|symbols' [running]='analysis|symbols|tracing'
    [fuzzers]='analysis|corpus|running'
    [defects]='analysis|symbols|output'
    [campaign]='analysis|defects|output|running|fuzzers' [page]='analysis|output|fuzzers|campaign'
    [patterns]='' [growth]='analysis|symbols|corpus|output|defects|running|fuzzers|patterns'
    [triage]='analysis|defects|corpus|output|running|fuzzers|campaign|page|growth' [commands]='[a-z]+'
)
status=0
for folder in */; do
    folder=${folder%/}
    if grep -rn '^#include "' "$folder" | grep -vE "\"(core|basics|$folder|${may_use[$folder]})/"; then
        echo "check-layers: src/$folder may not use that" >&2
        status=1
    fi
done
exit $status
