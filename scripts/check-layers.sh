#!/usr/bin/env bash
# Holds each folder of src/ to the folders that docs/architecture.md lets it use.
set -euo pipefail
cd "$(dirname "$0")/../src"

declare -A may_use=(
    [basics]='' [analysis]=basics [fields]=basics [mutator]='basics|fields' [targets]='basics|analysis'
    [reports]='basics|analysis|targets' [page]='basics|analysis|targets|reports'
    [commands]='basics|analysis|fields|targets|reports|page'
)
status=0
for folder in */; do
    folder=${folder%/}
    if grep -rn '^#include "' "$folder" | grep -vE "\"(core|$folder|${may_use[$folder]})/"; then
        echo "check-layers: src/$folder may not use that" >&2
        status=1
    fi
done
exit $status
