#!/usr/bin/env bash
# chroot.sh SUITE [COMMAND...]: builds the library in a Debian chroot and runs its tests there,
# or runs COMMAND in the checkout. It needs root.
#
#   trixie     AFL++ 4.21c        sid    AFL++ 5        bullseye    glibc 2.31, without AFL++
#
# Chroots are kept in $CHROOTS for the next run.
set -euo pipefail
cd "$(dirname "$0")/.."

suite=${1:?usage: chroot.sh SUITE [COMMAND...]}
shift
root=${CHROOTS:-/var/cache/fuzzbudget}/$suite
((EUID == 0)) || exec sudo --preserve-env=CHROOTS,MIRROR,CI scripts/chroot.sh "$suite" "$@"

tags=(--tag platform)
goals=basic-targets
packages="$(scripts/deps.sh --list preload) parallel strace"
if [[ $suite != bullseye ]]; then
    tags+=(--tag fuzzer)
    goals+=" afl-targets libfuzzer-targets all"
    packages+=" $(scripts/deps.sh --list afl bats build) jq"
fi

# shellcheck source=scripts/chroot.bash
source scripts/chroot.bash

# bats is the host's, because an old suite's lacks what the tests use.
inside() {
    enter "$root" "$PWD" BATS_LIB_PATH=/host/lib/bats "$@"
}

prepare() {
    if [[ ! -e $root/etc/debian_version || -e $root/debootstrap ]]; then
        bootstrap "$suite" "$root" || return
    fi
    copy_apt_settings "$root"
    printf '#!/bin/sh\nexec /host/bin/bats "$@"\n' >"$root/usr/local/bin/bats"
    chmod +x "$root/usr/local/bin/bats"
    [[ $(cat "$root/.packages" 2>/dev/null) != "$packages" ]] || return 0
    # shellcheck disable=SC2086
    inside apt-get update && inside apt-get install -y --no-install-recommends $packages &&
        echo "$packages" >"$root/.packages"
}

scripts/deps.sh chroot bats
mkdir -p build
if ! prepare >"build/chroot-$suite.log"; then
    tail "build/chroot-$suite.log"
    echo "chroot.sh: Debian $suite could not be installed; see build/chroot-$suite.log, or set MIRROR" >&2
    exit 1
fi
if (($#)); then
    inside "$@"
else
    # shellcheck disable=SC2086
    inside make -s -j"$(nproc)" BUILD="build/$suite" $goals
    inside BUILD="build/$suite" scripts/run-tests.sh "${tags[@]}" tests/e2e/*.bats
fi
