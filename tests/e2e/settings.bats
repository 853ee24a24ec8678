#!/usr/bin/env bats
# Settings, actions and the message.

load common

# bats test_tags=platform,plain
@test "the message has its first line, request, budget, input, stack and summary" {
    sized in.bin 72
    run guarded WHAT=readRows "$TARGETS/behave" in.bin request=53248 bytes
    assert_tripped bytes
    assert_line --index 0 --regexp '^==[0-9]+==ERROR: fuzzbudget: readRows over budget for a 72-byte input: allocated 1073795072 bytes \(budget 268509184\)$'
    assert_line --index 1 "  request: malloc(1.0 GiB), on top of 52.0 KiB"
    assert_line --index 2 "  budget:  256 MiB + 1024 per input byte (FUZZBUDGET_BYTES, FUZZBUDGET_BYTES_PER_BYTE)"
    assert_line --index 3 "  input:   in.bin, named on the command line"
    assert_line --index 4 --regexp '^    #0 0x[0-9a-f]+ .*/behave\+0x[0-9a-f]+\)$'
    refute_output --partial libfuzzbudget
}

@test "a file name can't forge a line" {
    sized $'x\nSUMMARY: y' 1
    run guarded "$TARGETS/behave" $'x\nSUMMARY: y' bytes
    assert_tripped bytes
    assert_output --partial 'x\x0aSUMMARY: y, named'
}

# bats test_tags=platform
@test "a bad value is named, and the target doesn't run" {
    for setting in BYTES=lots BYTES= BYTES_PER_BYTE=1.5 BYTES_MAX=-1 TIME=500 TIME_PER_MIB=1M1 CLOCK=sun \
        INPUT=missing INPUT_SIZE=none LOOP_ONLY=2 ACTION=warn LOG=no/such/log FORMAT=json VERBOSE=loud \
        "WHAT=$(printf %05000d 0)"; do
        run guarded "$setting" "$TARGETS/behave" say=ran
        assert_failure 125
        assert_output --regexp "^fuzzbudget: FUZZBUDGET_${setting%%=*} takes "
        refute_line ran
    done
}

@test "an unknown name gets the nearest real one" {
    run guarded BYTE=1M "$TARGETS/behave" harmless
    assert_success
    assert_output --partial "FUZZBUDGET_BYTE is not a setting and is ignored; did you mean FUZZBUDGET_BYTES?"
}

# bats test_tags=platform
@test "ACTION=fail refuses requests with ENOMEM, and still aborts on time" {
    for how in malloc calloc realloc posix_memalign mmap mremap mprotect sbrk brk; do
        run guarded ACTION=fail BYTES=1M "$TARGETS/allocate" $how 2000000
        assert_failure 3
    done
    run guarded ACTION=fail TIME=50ms "$TARGETS/behave" bytes harmless say=alive time
    assert_line alive
    assert_tripped time
}

# bats test_tags=platform
@test "ACTION=log reports once and goes on" {
    run guarded ACTION=log TIME=20ms "$TARGETS/behave" bytes bytes work-ms=100 say=alive
    assert_success
    assert_line alive
    assert_equal "$(grep -c 'SUMMARY.*allocation' <<<"$output") $(grep -c 'SUMMARY.*time' <<<"$output")" "1 1"
}

# bats test_tags=platform
@test "the log is appended to, wherever the target goes" {
    run guarded LOG=log "$TARGETS/behave" chdir bytes
    assert_tripped bytes
    assert_equal "$(cat log)" "$output"
    run guarded LOG=log "$TARGETS/behave" chdir exec bytes
    assert_tripped bytes
    assert_equal "$(grep -c ERROR log)" 2
}

# bats test_tags=platform
@test "FORMAT=libfuzzer adds the lines that other tools parse" {
    run guarded FORMAT=libfuzzer "$TARGETS/behave" bytes
    assert_tripped bytes
    assert_line --index 1 --regexp '^==[0-9]+==ERROR: libFuzzer: out-of-memory \(fuzzbudget: 1073741824 bytes; limit 268435456\)$'
    assert_output --partial $'\n\nSUMMARY: libFuzzer: out-of-memory\nSUMMARY: fuzzbudget: allocation'
    run guarded FORMAT=libfuzzer TIME=10ms "$TARGETS/behave" time
    assert_tripped time
    assert_line --index 1 --partial "ERROR: libFuzzer: timeout after 1 seconds"
    assert_line "SUMMARY: libFuzzer: timeout"
}

# bats test_tags=platform
@test "VERBOSE prints the budget and the use, even if the target closes stderr" {
    run -0 guarded VERBOSE=1 BYTES=1M "$TARGETS/behave" request=1234 close-stderr
    assert_line --index 0 --partial "budget of bytes: 1 MiB + 1024 per input byte; of CPU: 500ms + 1s per MiB"
    assert_line --index 1 --partial "used 1234 bytes (budget 1048576)"
}

@test "a size gets the article that goes with it" {
    for words in "an "{8,11,18,80,89,800,899,8000,11000,18999,80000,8000000} "a "{0,1,79,90,110,180,1100,1800,110000}; do
        run -0 guarded VERBOSE=1 "INPUT_SIZE=${words#* }" "$TARGETS/behave" harmless
        assert_line --index 1 --partial "for $words-byte input"
    done
    run guarded INPUT_SIZE=8 "$TARGETS/behave" bytes
    assert_tripped bytes
    assert_line --index 0 --partial "over budget for an 8-byte input: "
}

# bats test_tags=platform
@test "two copies of the library count once" {
    cp "$LIB" copy.so
    BEHIND=$PWD/copy.so run guarded BYTES=1000 VERBOSE=1 "$TARGETS/behave" request=1000
    assert_success
    assert_equal "$(grep -c 'used 1000 bytes' <<<"$output")" 1
}
