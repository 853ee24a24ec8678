#!/usr/bin/env bash
# Runs the tests of scripts with a newer Python and Node than Debian's, which micromamba installs from
# conda-forge into the build folder.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v micromamba >/dev/null; then
    echo "runtimes.sh: this needs micromamba, https://mamba.readthedocs.io" >&2
    exit 1
fi
prefix=$PWD/${BUILD:-build}/runtimes
[[ -x $prefix/bin/node ]] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge \
    python=3.13 'nodejs>=22'
TEST_PYTHON=$prefix/bin/python3 TEST_NODE=$prefix/bin/node scripts/run-tests.sh tests/e2e/scripts.bats
