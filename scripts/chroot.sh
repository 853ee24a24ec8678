#!/usr/bin/env bash
# chroot.sh SUITE [COMMAND...]: builds the library in a Debian chroot and runs its tests there,
# or runs COMMAND in the checkout. It needs root.
#
#   trixie     AFL++ 4.21c        sid    AFL++ 5        bullseye    glibc 2.31, without AFL++
#
# Chroots are kept in $CHROOTS for the next run. If the mirror can't serve one, the tests are
# counted as skipped.
set -euo pipefail
cd "$(dirname "$0")/.."

suite=${1:?usage: chroot.sh SUITE [COMMAND...]}
shift
root=${CHROOTS:-/var/cache/fuzzbudget}/$suite
((EUID == 0)) || exec sudo --preserve-env=CHROOTS,MIRROR,CI scripts/chroot.sh "$suite" "$@"

tests=(tests/e2e/{counting,input,settings,awkward}.bats)
goals=basic-targets
packages=$(scripts/deps.sh --list preload)
if [[ $suite != bullseye ]]; then
    tests+=(tests/e2e/afl-{loop,tools,aids}.bats)
    goals+=" afl-targets build/$suite/fuzzbudget-mutator.so"
    packages+=" $(scripts/deps.sh --list afl bats) zlib1g-dev"
fi

# The mounts live in a namespace of their own, so none outlasts the command. bats is the host's,
# because an old suite's lacks what the tests use.
inside() {
    mkdir -p "$root"/{checkout,host}
    # shellcheck disable=SC2016
    unshare --mount sh -ec '
        mount -t proc proc "$0/proc"
        mount --rbind /dev "$0/dev"
        mount --bind . "$0/checkout"
        mount --bind -o ro /usr "$0/host"
        exec chroot "$0" env -i -C /checkout CI="${CI:-}" HOME=/root BATS_LIB_PATH=/host/lib/bats \
            DEBIAN_FRONTEND=noninteractive PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$@"' "$root" "$@"
}

prepare() {
    if [[ ! -e $root/etc/debian_version || -e $root/debootstrap ]]; then
        echo "Making a Debian $suite chroot in $root" >&2
        rm -rf --one-file-system "$root"
        mkdir -p "$root"
        debootstrap --variant=minbase "$suite" "$root" ${MIRROR:+"$MIRROR"} || return
    fi
    # A mirror that lags serves an expired index; the host's settings say whether that is accepted.
    apt-config dump | grep -iE '^Acquire::(Check-Valid-Until|Check-Date|https?::Proxy) ' \
        >"$root/etc/apt/apt.conf.d/99host"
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
    echo "!!!!!!!! THE MIRROR COULD NOT SERVE DEBIAN $suite: ITS TESTS WERE NOT RUN !!!!!!!!"
    echo "$suite: 0 passed, 0 failed, $(cat "${tests[@]}" | grep -c '^@test') skipped"
    exit
fi
if (($#)); then
    inside "$@"
else
    # shellcheck disable=SC2086
    inside make -s -j"$(nproc)" BUILD="build/$suite" $goals
    inside BUILD="build/$suite" scripts/run-tests.sh "${tests[@]}"
fi
