#!/usr/bin/env bash
# Builds the library for 32-bit x86 and for aarch64, and tests both on this x86-64 machine.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/deps.sh cross bats
# gcc-multilib, which would link the kernel's headers into /usr/include, conflicts with Debian's
# cross compilers.
make -s -j"$(nproc)" WERROR=1 BUILD=build/i386 CC=gcc \
    PRELOAD_ARCH="-m32 -Wno-psabi -idirafter /usr/include/x86_64-linux-gnu" basic-targets
make -s -j"$(nproc)" WERROR=1 BUILD=build/aarch64 CC=aarch64-linux-gnu-gcc-12 basic-targets
# OSS-Fuzz asks for 32 bits in CFLAGS, among flags that the object must not take.
make -s -j"$(nproc)" BUILD=build/i386-link CC="gcc -Wno-psabi -idirafter /usr/include/x86_64-linux-gnu" \
    CFLAGS="-fsanitize=address -m32" link
echo 'int main(void) { return !__builtin_malloc(1 << 30); }' |
    gcc -m32 -O0 -o build/i386-link/greedy build/i386-link/fuzzbudget-link.o -x c -
grep -q allocation-budget-exceeded <(build/i386-link/greedy 2>&1)
BUILD=build/i386 scripts/run-tests.sh --tag platform tests/e2e/*.bats
BUILD=build/aarch64 scripts/run-tests.sh tests/e2e/cross/aarch64.bats
