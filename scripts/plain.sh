#!/usr/bin/env bash
# Builds the library without the C API and hunt/, and runs the tests that are tagged "plain".
# Only its start differs from the whole library's, so one test of each budget and each kind of
# execution is enough.
set -euo pipefail
cd "$(dirname "$0")/.."

export BUILD=build/plain
make -s -j"$(nproc)" PLAIN=1 WERROR=1 basic-targets afl-targets
if nm "$BUILD/libfuzzbudget.so" | grep -E ' [Tt] (fuzzbudget_begin|api_start|hunt_start)$'; then
    echo "plain: the library has those all the same" >&2
    exit 1
fi
scripts/run-tests.sh --tag plain tests/e2e/*.bats
