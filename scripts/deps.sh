#!/usr/bin/env bash
# deps.sh GROUP...: installs the Debian packages of those groups that are missing.
# deps.sh --list GROUP...: only prints them all.
set -euo pipefail

packages_of() {
    case $1 in
    preload) echo make gcc libc6-dev ;;
    build) packages_of preload && echo libjansson-dev libcsv-dev libelf-dev libdw-dev libseccomp-dev libzydis-dev zlib1g-dev libjs-chart.js binutils ;;
    afl) echo afl++ clang lld libclang-rt-dev ;;
    demo) packages_of build && packages_of afl && echo valgrind xz-utils libstb-dev libyaml-dev ;;
    bats) echo bats bats-assert bats-support parallel python3 strace xz-utils ;;
    test)
        packages_of demo && packages_of bats && packages_of package
        echo g++ llvm mold libcmocka-dev libjemalloc2 libmimalloc2.0 jq gdb gdbserver musl-tools
        echo pkgconf man-db iproute2 procps slurmctld slurmd slurm-client munge chromium python3-scipy
        echo webp libjpeg-turbo-progs giflib-tools netpbm qpdf binutils poppler-utils libxml2-utils
        echo zstd libcbor-dev libmd4c-dev libmd4c-html0-dev rapidjson-dev cmake python3-yaml golang-go busybox-static
        command -v node >/dev/null || echo nodejs
        rustc --version >/dev/null 2>&1 || echo rustc
        ;;
    lint) echo clang clang-format clang-tidy shellcheck flake8 mypy eslint node-typescript golang-go ;;
    install) packages_of build && echo scdoc ;;
    package) packages_of install && echo dpkg-dev git ;;
    chroot) echo debootstrap ;;
    gvisor) echo runsc ;;
    cross) echo gcc-12-multilib gcc-12-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user ;;
    bench)
        packages_of test && echo libc-devtools time libqoi-dev vorbis-tools
        echo file unzip bzip2 zstd libtiff-tools discount cmark python3-markdown python3-mistune libcmark-dev libmarkdown2-dev libxml2-dev
        command -v npm >/dev/null || echo npm
        command -v jar >/dev/null || echo default-jdk-headless
        ;;
    *) echo "deps.sh: there is no group '$1'" >&2 && exit 2 ;;
    esac
}

list_only=false
if [[ ${1:-} == --list ]]; then
    list_only=true
    shift
fi
wanted=$(for group in "$@"; do packages_of "$group"; done | tr ' ' '\n' | sort -u)
if $list_only; then
    echo "$wanted"
    exit
fi
if ! command -v dpkg-query >/dev/null; then
    echo "This isn't Debian, so nothing is installed. Its packages would be: ${wanted//$'\n'/ }" >&2
    exit
fi

missing=()
for package in $wanted; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
done
((${#missing[@]})) || exit 0
if [[ -n ${INSTALL_NOTHING:-} ]]; then
    echo "deps.sh: these packages are missing: ${missing[*]}" >&2
    exit 1
fi

as_root=()
((EUID == 0)) || as_root=(sudo)
echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
# One unreachable source must not stop an install from the others.
"${as_root[@]}" apt-get update -qq || true
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
    "${missing[@]}" >/dev/null
