#!/usr/bin/env bats
# How the input's size is found outside AFL++.
# bats file_tags=platform

load common

# bats test_tags=plain
@test "files on standard input and the command line are summed, and outputs are not" {
    sized a 1
    sized b 20
    sized c 300
    sized d 4000
    run guarded "$TARGETS/behave" a --in=b -o d --output d --output=d . missing bytes <c
    assert_tripped bytes
    assert_output --partial "for a 321-byte input"
    assert_line "  input:   a and 1 more, named on the command line, and the file on standard input"
    run guarded "$TARGETS/behave" /dev/stdin bytes <c
    assert_tripped bytes
    assert_output --partial "for a 300-byte input"
}

@test "INPUT_SIZE beats INPUT, which beats the command line" {
    sized a 1
    sized b 20
    run guarded INPUT=b "$TARGETS/behave" a chdir exec bytes
    assert_tripped bytes
    assert_output --partial "for a 20-byte input"
    run guarded INPUT=b INPUT_SIZE=1K "$TARGETS/behave" a bytes
    assert_tripped bytes
    assert_output --partial "for a 1024-byte input"
}

@test "an unknown size and a pipe are explained" {
    run guarded "$TARGETS/behave" bytes < <(echo text)
    assert_tripped bytes
    assert_output --partial "for an input of unknown size: allocated 1073741824 bytes (budget 268435456)"
    assert_output --partial "standard input is a pipe"
    assert_output --partial "FUZZBUDGET_INPUT_SIZE"
}

@test "an output file that grows buys no allowance" {
    sized result 5
    run guarded "$TARGETS/behave" result grow-file=result bytes
    assert_tripped bytes
    assert_output --partial "for a 5-byte input"
}
