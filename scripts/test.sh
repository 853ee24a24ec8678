#!/usr/bin/env bash
# Installs what the tests need, builds, and runs them all. The last line counts the results.
# With --prepare it stops before it runs them.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/deps.sh test
make -s -j"$(nproc)" test-programs
[[ ${1:-} == --prepare ]] || exec make -s test
