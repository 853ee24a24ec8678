#!/usr/bin/env bats
# Harnesses as OSS-Fuzz and cargo-fuzz build and run them.
# shellcheck disable=SC2030,SC2031 # each test has its own environment

load common
load libfuzzer

SOURCE=(-D_GNU_SOURCE -O1 -g "$ROOT/tests/targets/fuzz_target.c")
OBJECT=$OUT/fuzzbudget-link.o

# The last lines that name an error are what ClusterFuzz goes by.
assert_filed_by_frames() {
    assert_regex "$(grep -E 'ERROR: |^Abort message|#0 ' <<<"$output" | tail -n 3)" \
        $'ERROR: libFuzzer: out-of-memory \\(.*\nAbort message: allocation-budget-exceeded\n +#0 0x'
}

# bats test_tags=fuzzer
@test "the object reports in ClusterFuzz's form under libFuzzer and AFL++, and charges only the harness" {
    write_inputs
    clang -fsanitize=fuzzer "${SOURCE[@]}" "$OBJECT" -o libfuzzer
    AFL_QUIET=1 afl-clang-fast -fsanitize=fuzzer "${SOURCE[@]}" "$OBJECT" -o afl
    echo FUZZBUDGET_BYTES=64K >fuzzbudget.budget
    export WORK=bytes OUTSIDE=bytes
    for program in libfuzzer afl; do
        run -0 "./$program" corpus/good
        run ! "./$program" bad
        assert_filed_by_frames
    done
}

@test "the object stands aside under Centipede and MemorySanitizer" {
    write_inputs
    export WORK=bytes
    clang -fsanitize=fuzzer "${SOURCE[@]}" "$OBJECT" -o plain
    CENTIPEDE_RUNNER_FLAGS=: run -0 ./plain -rss_limit_mb=0 bad
    assert_line "INFO: fuzzbudget: there is no guard under Centipede"
    clang -fsanitize=fuzzer,memory "${SOURCE[@]}" "$OBJECT" -o memory
    run -0 setarch -R ./memory corpus/good
    assert_line "INFO: fuzzbudget: there is no guard under MemorySanitizer"
}

# bats test_tags=fuzzer
@test "a request that ASan refuses in silence is a finding, unless the budget allows it" {
    write_inputs
    export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=100
    WORK=huge run guarded "$FUZZER-address" bad
    assert_failure "$CRASHED"
    assert_line "SUMMARY: fuzzbudget: allocation-budget-exceeded"
    WORK=two run guarded BYTES=4G "$FUZZER-address" -rss_limit_mb=0 bad
    assert_quiet
}

# bats test_tags=fuzzer
@test "the stack's depth includes the locals that ASan would keep on the heap" {
    cat >deep.c <<'END'
static void (*volatile use)(char *);
static int descend(int depth) { char row[3900]; if (use) use(row); return depth ? descend(depth - 1) + 1 : 0; }
int LLVMFuzzerTestOneInput(const char *data, unsigned long size) { return !descend(size && *data % 2 ? 200 : 9); }
END
    clang -O0 -fsanitize=fuzzer,address deep.c -o deep
    write_inputs
    export ASAN_OPTIONS=detect_stack_use_after_return=1
    run -0 guarded STACK=512K ./deep corpus/good
    run ! guarded STACK=512K ./deep bad
    assert_line "SUMMARY: fuzzbudget: stack-budget-exceeded"
}

@test "an ASan that is linked as rustc does it is counted, and if it is stripped the way out is named" {
    write_inputs
    clang -fsanitize=fuzzer,address -### "${SOURCE[@]}" -o hidden 2>&1 | grep '^ "' |
        sed -E "s|\"--dynamic-list=[^\"]*\"|--gc-sections|; s|\"--export-dynamic\"||; s|\"[^\"]*/fuzz_target-[0-9a-f]*\\.o\"|own.o|" >build.sh
    sh -e build.sh
    run -1 grep -c __sanitizer_install_malloc_and_free_hooks <(nm -D hidden)
    export WORK=two
    run -1 fuzzbudget replay bad corpus -- ./hidden
    assert_line --regexp "place: .*read_palette"
    assert_line --regexp "ok +corpus/good"
    strip hidden
    run -125 fuzzbudget replay corpus -- ./hidden
    assert_output --partial -Clink-arg=-rdynamic
}

@test "a harness whose imports mold has dropped is refused, also behind a script" {
    write_inputs
    clang -fsanitize=fuzzer -fuse-ld=mold "${SOURCE[@]}" -o fuzzer
    run -125 fuzzbudget calibrate corpus -- ./fuzzer
    assert_output --partial "mold drops them"
    # shellcheck disable=SC2016
    run -125 fuzzbudget replay corpus -- sh -c './fuzzer "$0"' @@
    assert_output --partial "mold drops them"
}

@test "replay keeps a limit of libFuzzer's that the command sets" {
    write_inputs
    export WORK=two
    run -0 fuzzbudget replay --bytes 4G --time 20s bad -- "$FUZZER-address"
    run -1 fuzzbudget replay --bytes 4G --time 20s bad -- "$FUZZER-address" -malloc_limit_mb=30
}
