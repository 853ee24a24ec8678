#!/usr/bin/env bash
# Runs the tests of scripts, and of Go's names, with a newer Python, Node and Go than Debian's, which
# micromamba installs from conda-forge into the build folder.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v micromamba >/dev/null; then
    echo "runtimes.sh: this needs micromamba, https://mamba.readthedocs.io" >&2
    exit 1
fi
prefix=$PWD/${BUILD:-build}/runtimes
[[ -x $prefix/bin/go ]] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge \
    python=3.13 'nodejs>=22' 'go-nocgo>=1.26'
TEST_PYTHON=$prefix/bin/python3 TEST_NODE=$prefix/bin/node TEST_GO=$prefix/bin/go \
    scripts/run-tests.sh tests/e2e/scripts.bats tests/e2e/cross/go.bats
