#!/usr/bin/env bash
# Builds the library without the C API and hunt/, and runs the tests that need neither.
set -euo pipefail
cd "$(dirname "$0")/.."

export BUILD=build/plain
make -s -j"$(nproc)" PLAIN=1 WERROR=1 basic-targets afl-targets
if nm "$BUILD/libfuzzbudget.so" | grep -E ' [Tt] (fuzzbudget_begin|api_start|hunt_start)$'; then
    echo "plain: the library has those all the same" >&2
    exit 1
fi
scripts/run-tests.sh tests/e2e/{counting,input,settings,awkward,escapes,written,stack,afl-loop}.bats
