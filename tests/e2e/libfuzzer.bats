#!/usr/bin/env bats
# Unchanged libFuzzer binaries, with the bare preload and with fuzzbudget-link.o.
# shellcheck disable=SC2030,SC2031 # each test has its own environment
# bats file_tags=fuzzer

load common
load libfuzzer

BUILDS=("" -stripped -undefined -address -mutator)

# link NAME CLANG_ARGUMENTS...
link() {
    clang -D_GNU_SOURCE -O1 -o "$1" "$ROOT/tests/targets/fuzz_target.c" "${@:2}"
}

@test "each call is charged alone, by its exact size, and set-up and mutators are not" {
    export WORK=per-byte AMOUNT=1000 OUTSIDE=bytes
    mkdir corpus
    sized corpus/seed 1000
    for build in "${BUILDS[@]}"; do
        # ASan requests a little for libFuzzer's second thread, which starts during the first calls.
        if [[ $build == -address ]]; then floor=500; else floor=0; fi
        run guarded BYTES="$floor" BYTES_PER_BYTE=1000 "$FUZZER$build" -seed=1 -runs=3000 corpus
        assert_quiet
        assert_output --partial "Done 3000 runs"
        # Without a limit on resident memory there is no such thread, so the sum is exact.
        run guarded BYTES="$floor" BYTES_PER_BYTE=999 "$FUZZER$build" -rss_limit_mb=0 -seed=1 -runs=3000 corpus
        assert_failure "$CRASHED"
        size=$(wc -c <"$(ls crash-*)")
        assert_line --regexp "over budget for an? $size-byte input: allocated ${size}000 bytes"
        rm crash-*
    done
}

@test "an iteration one byte over the floor is found, however many quiet ones came before" {
    WORK=sized AMOUNT=5000 run guarded BYTES=5000 BYTES_PER_BYTE=0 "$FUZZER" -seed=1 -runs=20000 -len_control=0 -max_len=99
    assert_quiet
    WORK=sized AMOUNT=5000 run "-$CRASHED" guarded BYTES=5000 BYTES_PER_BYTE=0 "$FUZZER" -seed=1 -len_control=0 -max_len=100
    assert_line --partial "for a 100-byte input: allocated 5001 bytes (budget 5000)"
}

@test "time doesn't add up over calls, nor is set-up timed" {
    WORK=us AMOUNT=1000 OUTSIDE=time run guarded TIME=100ms "$FUZZER" -runs=500
    assert_quiet
}

@test "the offending input is saved, for every build" {
    for build in "${BUILDS[@]}"; do
        WORK=bytes saves bytes "$FUZZER$build"
        WORK="time" saves time TIME=100ms "$FUZZER$build"
    done
}

@test "it is saved for output and depth, and libFuzzer's own output is not charged" {
    WORK=output AMOUNT=50 BAD_AMOUNT=51 saves output WRITTEN=50 WRITTEN_PER_BYTE=0 "$FUZZER-mutator"
    WORK=stack AMOUNT=1000 BAD_AMOUNT=1000000 saves stack STACK=256K "$FUZZER"
}

@test "it is saved when time runs out inside the allocator, which libFuzzer's handler needs" {
    for requests in 0 1 0 1; do
        WORK=allocator AMOUNT=$requests saves time TIME=50ms "$FUZZER"
    done
}

@test "it is saved when the request is past ASan's limit, when ASan handles the abort, and when a child trips" {
    for case in "$CRASHED WORK=huge" "1 WORK=bytes ASAN_OPTIONS=handle_abort=2"; do
        rm -f crash-*
        # shellcheck disable=SC2086
        run "-${case%% *}" env ${case#* } LD_PRELOAD="$LIB" "$FUZZER-address" -seed=1
        assert_line "SUMMARY: fuzzbudget: allocation-budget-exceeded"
        assert_bad crash-*
    done
    WORK=children AMOUNT=500000 saves bytes BYTES=1M "$FUZZER"
}

@test "it is saved after a trip between fuzzbudget_begin and fuzzbudget_end, preloaded or not" {
    link marked -fsanitize=fuzzer -DMARKS -I"$ROOT/include" -L"$OUT" -Wl,-rpath,"$OUT" -lfuzzbudget
    export FUZZBUDGET_TIME=100ms
    for work in bytes time; do
        rm -f crash-*
        WORK=$work run ./marked -seed=1
        assert_saved "$work"
        WORK=$work saves "$work" ./marked
    done
    run env FUZZBUDGET_BYTES=1M ./marked -runs=100
    assert_quiet
}

@test "ClusterFuzz's wording is the default, and has the last word" {
    WORK=bytes saves bytes "$FUZZER"
    assert_line "SUMMARY: libFuzzer: out-of-memory"
    assert_regex "$(grep 'ERROR: ' <<<"$output" | tail -n 1)" "ERROR: libFuzzer: out-of-memory"
    WORK="time" saves time TIME=100ms "$FUZZER"
    assert_regex "$(grep 'ERROR: ' <<<"$output" | tail -n 1)" "ERROR: libFuzzer: timeout"
    WORK=bytes saves bytes FORMAT=plain "$FUZZER"
    refute_output --partial out-of-memory
}

@test "a real crash stays libFuzzer's" {
    for case in "segv " "overflow -address"; do
        rm -f crash-*
        WORK=${case% *} run guarded "$FUZZER${case#* }" -seed=1
        assert_failure
        refute_output --partial fuzzbudget:
        assert_bad crash-*
    done
}

@test "files as arguments each have their own allowance" {
    write_inputs
    sized large 100000
    WORK=fixed AMOUNT=50000 run guarded BYTES=0 BYTES_PER_BYTE=1 "$FUZZER" large large corpus/good
    assert_failure "$CRASHED"
    assert_line --partial "for a 2-byte input: allocated 50000 bytes (budget 2)"
}

# bats test_tags=timed
@test "-fork, -jobs and -merge guard their workers, and leave the rest alone" {
    write_inputs
    WORK=fixed AMOUNT=500000 run guarded BYTES=1M TIME=1s CLOCK=wall WRITTEN=0 WRITTEN_PER_BYTE=0 \
        "$FUZZER" -fork=2 -max_total_time=2 corpus
    assert_quiet
    export WORK=bytes
    for flags in -fork=1 "-jobs=2 -workers=2"; do
        rm -f crash-*
        # shellcheck disable=SC2086
        run guarded "$FUZZER" $flags corpus
        assert_failure
        assert_line "SUMMARY: fuzzbudget: allocation-budget-exceeded"
        assert_bad crash-*
    done
    mkdir merged
    cp bad corpus
    run -0 guarded "$FUZZER" -merge=1 merged corpus
    assert_line "SUMMARY: fuzzbudget: allocation-budget-exceeded"
    [[ -n $(ls merged) ]]
    assert [ ! -e "merged/$(sha1sum <bad | cut -c-40)" ]
}

@test "a quiet iteration makes no system call" {
    for runs in 1000 101000; do
        strace -f -o "trace-$runs" -E LD_PRELOAD="$LIB" "$FUZZER" -seed=1 -runs=$runs -verbosity=0 -reload=0
    done
    (($(wc -l <trace-101000) - $(wc -l <trace-1000) < 1000))
}

@test "a harness that blocks the timer's signal gets a warning, and its time is still judged" {
    BLOCK_SIGNALS=1 WORK=slow AMOUNT=200000 run guarded TIME=50ms "$FUZZER" -seed=1 -rss_limit_mb=0
    assert_output --partial "blocks or ignores the timer's signal"
    assert_saved time
}

@test "MSan says that it isn't guarded, and gives no finding" {
    WORK=fixed AMOUNT=500000 run -0 guarded BYTES=1M setarch -R "$FUZZER-memory" -runs=100
    assert_output --partial "NOT guarded"
    refute_output --partial "ERROR"
}

@test "other callers of MSan's functions change nothing" {
    cat >caller.c <<'END'
#include <stdlib.h>
__attribute__((weak)) void __msan_unpoison(const void *, size_t), __msan_unpoison_param(size_t);
int main(void) {
    for (int i = 0; i < 10; i++) {
        void *volatile block = malloc(200000);
        __msan_unpoison(block, 1 << 30), __msan_unpoison_param(2);
    }
}
END
    cc caller.c -o caller
    run guarded BYTES=1M ./caller
    assert_tripped bytes
    refute_output --partial libFuzzer
}

@test "fuzzbudget-link.o guards in a root that has nothing of ours, by the file beside the binary" {
    mkdir -p root/{out,proc,tmp}
    link root/out/plain -fsanitize=fuzzer "$OUT/fuzzbudget-link.o"
    link root/out/asan -fsanitize=fuzzer,address "$OUT/fuzzbudget-link.o"
    ldd root/out/plain root/out/asan | grep -o '/[^ ]*\.so[^ ]*' | sort -u | xargs cp --parents -t root
    run -1 grep -r -l libfuzzbudget root --include='*.so*'
    as_root=()
    ((EUID == 0)) || as_root=(--map-root-user)
    in_root() {
        rm -f root/crash-*
        # shellcheck disable=SC2016
        unshare -m "${as_root[@]}" sh -c 'mount --rbind /proc root/proc && exec chroot root "$@"' - "$@"
    }
    export WORK=slow AMOUNT=200000
    for program in plain asan; do
        run -0 in_root "/out/$program" -runs=10 -seed=1 -detect_leaks=0
        assert_line --partial "the default budget holds"
        printf '\xef\xbb\xbf# ours\r\nexport FUZZBUDGET_TIME = "50ms"\r\n' >"root/out/$program.budget"
        run "-$CRASHED" in_root "/out/$program" -seed=1
        assert_line "SUMMARY: libFuzzer: timeout"
        assert_bad root/crash-*
    done
}

@test "with fuzzbudget-link.o a variable beats the file, workers are guarded, and a bad file is refused" {
    link fuzzer -fsanitize=fuzzer "$OUT/fuzzbudget-link.o"
    echo FUZZBUDGET_BYTES=2G >fuzzbudget.budget
    export WORK=bytes
    run ./fuzzer -runs=100 -seed=1
    assert_quiet
    FUZZBUDGET_BYTES=1M run ./fuzzer -fork=1
    assert_failure
    assert_bad crash-*
    printf '\nFUZZBUDGET_TIME=5\n' >fuzzer.budget
    run -125 ./fuzzer
    assert_output --partial "fuzzer.budget:2: FUZZBUDGET_TIME takes a duration"
    iconv -t UTF-16 fuzzbudget.budget >fuzzer.budget
    run -125 ./fuzzer
    assert_output --partial "UTF-16"
    run -1 grep -qa '__AFL_SHM_ID\|SIG_AFL' fuzzer
}
