#!/usr/bin/env bash
# Runs the tests that need gVisor, the kernel of some CI services. It needs root.
set -euo pipefail
cd "$(dirname "$0")/.."

((EUID == 0)) || exec sudo --preserve-env=CI,BUILD scripts/gvisor.sh
scripts/deps.sh gvisor bats build
make -s -j"$(nproc)" all
scripts/run-tests.sh tests/e2e/cross/gvisor.bats
