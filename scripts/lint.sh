#!/usr/bin/env bash
# Runs every linter. The library must have been built.
set -euo pipefail
cd "$(dirname "$0")/.."

files() {
    git ls-files --cached --others --exclude-standard "$@"
}

files '*.c' '*.h' '*.cc' | xargs clang-format --dry-run -Werror
# Most of the time goes to functions with more paths than the analyzer can follow. It tries new code
# first, so a third of its usual limit reaches about the same blocks in a third of the time.
tidy() {
    xargs -r -P "$(nproc)" -I{} clang-tidy --quiet {} -- -D_GNU_SOURCE -Ipreload -Isrc -Iinclude \
        -Xclang -analyzer-config -Xclang max-nodes=75000 "$@" 2>&1 |
        sed '/warnings\? generated/d'
}

# These stand in for afl-cc's macros.
files '*.c' | tidy -std=gnu11 '-D__AFL_FUZZ_INIT()=' '-D__AFL_LOOP(n)=(n)' \
    '-DCHART_JS=""' '-DCHART_JS_LICENCE=""' '-DLIBRARY_IMAGE=""' '-DLIBRARY_FROM_BINARY=""' \
    -D__AFL_FUZZ_TESTCASE_LEN=0 '-D__AFL_FUZZ_TESTCASE_BUF=(unsigned char *)""'
files '*.cc' | tidy -std=c++17
files '*.sh' '*.bash' '*.bats' .ci/run scripts/fuzzbudget-slurm | xargs shellcheck -x
# bash goes on after a failure on the left of &&, and after any command that starts with "!".
if files '*.bats' 'tests/*.bash' | xargs grep -nE '(assert|refute)[a-z_]*( [^;]*)? &&|\]\] &&|^ *! '; then
    echo "lint: these assertions can't fail; give each a line of its own" >&2
    exit 1
fi
files '*.go' | xargs gofmt -d | diff /dev/null -
files '*.go' | GO111MODULE=off GOCACHE=$PWD/build/obj/go xargs -n 1 go vet
files '*.py' | xargs /usr/bin/python3 -m flake8 --max-line-length 100
files 'tests/bench/*.py' 'scripts/*.py' | xargs /usr/bin/python3 -m mypy --strict --no-error-summary
export NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs # for a node that isn't Debian's
files '*.js' | xargs /usr/bin/eslint --format unix --no-eslintrc \
    -c /usr/share/nodejs/eslint/conf/eslint-recommended.js --env browser,es2020
files '*.js' | xargs /usr/bin/tsc --noEmit --allowJs --checkJs --strict --target es2020
scripts/check-layers.sh
scripts/check-preload.sh
