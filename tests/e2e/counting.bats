#!/usr/bin/env bats
# What is counted, and exactly how much.
# bats file_tags=platform

load common

# bats test_tags=plain
@test "each way to allocate passes at the allowance and trips one byte later" {
    for how in malloc calloc realloc reallocarray posix_memalign aligned_alloc memalign valloc \
        pvalloc strdup small mmap mmap64 mmap-shared dev-zero mremap mprotect mprotect-moved sbrk brk; do
        echo "$how"
        run guarded BYTES=1000000 BYTES_PER_BYTE=10 INPUT_SIZE=7 "$TARGETS/allocate" $how 1000070
        assert_quiet
        run guarded BYTES=1000000 BYTES_PER_BYTE=10 INPUT_SIZE=7 "$TARGETS/allocate" $how 1000071
        assert_tripped bytes
        assert_output --partial "for a 7-byte input: allocated 1000071 bytes (budget 1000070)"
    done
}

@test "malloc(-1) and an overflowing calloc trip" {
    run guarded "$TARGETS/allocate" malloc -1
    assert_tripped bytes
    run guarded "$TARGETS/allocate" calloc-overflow $((1 << 31 | 1 << 32))
    assert_tripped bytes
}

@test "a block grown in small steps costs its growth, no more and no less" {
    for growth in "grow-by-bytes 700000" "grow-by-pages 40960000"; do
        read -r how size <<<"$growth"
        run guarded BYTES="$size" "$TARGETS/allocate" "$how" "$size"
        assert_quiet
        run guarded BYTES=$((size - 8192)) "$TARGETS/allocate" "$how" "$size"
        assert_tripped bytes
    done
}

@test "files and reservations cost nothing" {
    for how in reserve file file-over-reservation; do
        run guarded BYTES=0 "$TARGETS/allocate" $how 10000000
        assert_quiet
    done
}

@test "BYTES_MAX caps the allowance, none lifts it, and 0 is zero" {
    run guarded BYTES_MAX=1M INPUT_SIZE=1G "$TARGETS/allocate" malloc 1048577
    assert_tripped bytes
    run guarded BYTES=none "$TARGETS/allocate" malloc -1
    assert_failure 3
    run guarded BYTES=0 "$TARGETS/allocate" malloc 1
    assert_tripped bytes
}

@test "hundreds of short threads are never early and hardly late" {
    # 400 threads request 10,000 bytes each, and glibc a little for each stack that it makes.
    run guarded BYTES=4150000 TIME=none "$TARGETS/behave" short-threads=10000
    assert_quiet
    run guarded BYTES=3990000 TIME=none "$TARGETS/behave" short-threads=10000
    assert_tripped bytes
}

# bats test_tags=plain
@test "a spinning parser is stopped with its stack, on either clock" {
    run guarded TIME=50ms "$TARGETS/behave" time
    assert_tripped time
    assert_output --regexp 'took [0-9.]+m?s of CPU \(budget 50ms\)'
    assert_line --regexp '^    #0 0x[0-9a-f]+ in spin_forever \(.*/behave\+0x[0-9a-f]+\)$'
    run guarded TIME=50ms CLOCK=wall "$TARGETS/behave" time
    assert_tripped time
}

@test "sleep counts on the wall clock only" {
    run guarded TIME=100ms "$TARGETS/behave" sleep-ms=300
    assert_quiet
    run guarded TIME=100ms CLOCK=wall "$TARGETS/behave" sleep-ms=30000
    assert_tripped time
    assert_output --partial "of wall time"
}

@test "the input buys time" {
    run guarded TIME=20ms TIME_PER_MIB=10s INPUT_SIZE=512K "$TARGETS/behave" work-ms=100
    assert_quiet
    run guarded TIME=20ms TIME_PER_MIB=100ms INPUT_SIZE=512K "$TARGETS/behave" time
    assert_tripped time
    assert_output --partial "(budget 70ms)"
}
