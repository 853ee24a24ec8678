#!/usr/bin/env bash
# Proves in a bare Debian 12 root that the .deb brings what it needs, and then that the README's two
# commands install all that they need. It works on the last commit, and needs root.
#
#   fresh-machine.sh               does all of that
#   fresh-machine.sh --prepare     stops before the tests, and keeps the root in build/fresh
#   fresh-machine.sh COMMAND...    runs COMMAND in the root that was prepared, and removes the root
set -euo pipefail
cd "$(dirname "$0")/.."
((EUID == 0)) || exec sudo --preserve-env=MIRROR,CI scripts/fresh-machine.sh "$@"
# shellcheck source=scripts/chroot.bash
source scripts/chroot.bash

work=$PWD/build/fresh
root=$work/root

prepare() {
    scripts/deps.sh chroot
    scripts/package.sh
    rm -rf --one-file-system "$work"
    mkdir -p "$work"/{package,source}
    bootstrap bookworm "$root" >"$work/log" || { tail "$work/log" && exit 1; }
    copy_apt_settings "$root"
    printf '127.0.0.1 localhost\n' >"$root/etc/hosts"

    cp build/package/*.deb "$work/package"
    /usr/bin/python3 tests/cases/make_inputs.py "$work/package" >/dev/null
    # shellcheck disable=SC2016
    enter "$root" "$work/package" sh -ec '
        apt-get update -qq
        apt-get install -qq -y --no-install-recommends ./*.deb xz-utils >/dev/null
        fuzzbudget run -- xz -t xz_dict.ok.xz
        fuzzbudget run -- xz -t xz_dict.bad.xz || status=$?
        [ "$status" = 71 ]
        apt-get purge -qq -y --autoremove fuzzbudget xz-utils >/dev/null'

    tar -xf build/package/*.tar.gz -C "$work/source" --strip-components=1
    enter "$root" "$work/source" scripts/demo.sh
    enter "$root" "$work/source" scripts/test.sh --prepare
}

if [[ ${1:-} == --prepare ]]; then
    prepare
    exit
fi
trap 'rm -rf --one-file-system "$work"' EXIT
if (($# == 0)); then
    prepare
    set -- scripts/test.sh
elif [[ ! -d $work/source ]]; then
    echo "fresh-machine.sh: there is no root in $work; make one with --prepare" >&2
    exit 1
fi
enter "$root" "$work/source" "$@"
