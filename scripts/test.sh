#!/usr/bin/env bash
# Installs what the tests need, builds, and runs them all. The last line counts the results.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/deps.sh test
make -s -j"$(nproc)" test-programs
exec make -s test
