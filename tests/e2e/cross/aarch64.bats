#!/usr/bin/env bats
# The aarch64 build, under qemu-user. scripts/cross.sh runs these.

load ../common

emulated() {
    timeout 60 qemu-aarch64 -L /usr/aarch64-linux-gnu -E "LD_PRELOAD=$LIB" "$@"
}

@test "the allowance passes and one byte more trips" {
    for how in malloc calloc small mmap mprotect; do
        FUZZBUDGET_BYTES=1M run emulated "$TARGETS/allocate" $how 1048576
        assert_quiet
        FUZZBUDGET_BYTES=1M run emulated "$TARGETS/allocate" $how 1048577
        assert_tripped bytes
    done
}

@test "a spin is stopped with its stack, after a vfork" {
    run emulated "$TARGETS/behave" vfork=harmless time
    assert_line "child: exit 0"
    assert_tripped time
    assert_line --regexp '#0 .* in spin_forever'
}
