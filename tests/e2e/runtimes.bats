#!/usr/bin/env bats
# Other allocators, sanitizers and languages.

load common

# counts_once SLACK COMMAND...: the command's last argument, a size, is what is counted, give or
# take SLACK bytes.
counts_once() {
    echo "$BEHIND $*"
    run guarded BYTES=$((8388608 + $1)) BYTES_PER_BYTE=0 TIME=none "${@:2}" 8388608
    assert_quiet
    run guarded BYTES=$((8388608 - $1 - 1)) BYTES_PER_BYTE=0 TIME=none "${@:2}" 8388608
    assert_tripped bytes
}

@test "a program that isn't position-independent" {
    counts_once 0 "$TARGETS/allocate-no-pie" malloc
}

@test "operator new is counted once, on glibc, jemalloc and mimalloc" {
    for BEHIND in "" libjemalloc.so.2 libmimalloc.so.2; do
        for how in new array nothrow aligned; do
            counts_once 0 "$TARGETS/cxx" $how
            run guarded ACTION=fail "$TARGETS/cxx" $how 1000000000
            [[ $BEHIND == libmi* ]] || assert_failure 3
        done
        counts_once 200000 "$TARGETS/host" "$TARGETS/cxx-plugin.so" new
    done
}

@test "jemalloc's and mimalloc's own mappings are free" {
    for BEHIND in libjemalloc.so.2 libmimalloc.so.2; do
        for how in malloc calloc small reallocarray posix_memalign mmap; do
            counts_once 0 "$TARGETS/allocate" $how
        done
    done
}

@test "on any allocator, realloc is charged its growth and none of its rounding" {
    for BEHIND in "" libjemalloc.so.2 libmimalloc.so.2; do
        counts_once 0 "$TARGETS/allocate" grow-by-pages
        # A block's first growth is measured from its usable size, which may be a little late.
        for how in grow-many-once grow-in-turn; do
            run guarded BYTES=8M TIME=none "$TARGETS/allocate" $how 8388608
            assert_quiet
        done
        run guarded BYTES=8380000 TIME=none "$TARGETS/allocate" grow-many-once 8388608
        assert_tripped bytes
        run guarded BYTES=7M TIME=none "$TARGETS/allocate" grow-in-turn 8388608
        assert_tripped bytes
    done
}

@test "an allocator ahead of the library is announced" {
    run env LD_PRELOAD="libjemalloc.so.2 $LIB" "$TARGETS/behave" bytes
    assert_success
    assert_output --partial "bytes are NOT counted"
}

@test "ASan's requests are counted once, and realloc by growth" {
    for compiler in gcc clang; do
        for how in malloc calloc realloc mmap; do
            counts_once 0 "$TARGETS/allocate-$compiler-asan" $how
        done
        counts_once 0 "$TARGETS/cxx-$compiler-asan" array
        run guarded BYTES=14000 TIME=none "$TARGETS/allocate-$compiler-asan" grow-by-bytes 14000
        assert_quiet
        run guarded BYTES=13999 TIME=none "$TARGETS/allocate-$compiler-asan" grow-by-bytes 14000
        assert_tripped bytes
    done
}

@test "under ASan a memory error stays one, with its symbols, however tight the budget" {
    for compiler in gcc clang; do
        for error in overflow:heap-buffer-overflow realloc-freed:double-free; do
            run guarded BYTES=1K "$TARGETS/memory_error-$compiler-asan" "${error%:*}"
            assert_failure 1
            assert_output --regexp "AddressSanitizer: (attempting )?${error#*:}"
            assert_output --partial memory_error.c:
            refute_output --partial fuzzbudget:
        done
    done
}

@test "C++ exceptions work, and a loop of them is stopped" {
    run guarded "$TARGETS/cxx" throw 1000
    assert_quiet
    run guarded TIME=100ms BYTES=none "$TARGETS/cxx" throw 1000000000
    assert_tripped time
}

@test "Python" {
    run guarded TIME=5s /usr/bin/python3 -c 'import json, subprocess; subprocess.run(["true"], check=True)'
    assert_quiet
    run guarded /usr/bin/python3 -c 'bytes(1 << 30)'
    assert_tripped bytes
    run guarded TIME=100ms /usr/bin/python3 -c 'while True: pass'
    assert_tripped time
}

@test "Node" {
    run guarded TIME=5s node -e 'console.log(JSON.parse("[1]")[0])'
    assert_quiet
    run guarded TIME=5s node -e 'Buffer.alloc(2 ** 30)'
    assert_tripped bytes
    run guarded TIME=300ms node -e 'for (;;);'
    assert_tripped time
}

@test "Rust" {
    counts_once 100000 "$TARGETS/vector"
}
