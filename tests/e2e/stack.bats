#!/usr/bin/env bats
# The budget of stack depth, with a bare preload.
# shellcheck disable=SC2154
# bats file_tags=platform

load common

PLACES=(main thread blocking-thread threads c11-thread given-stack handler key-destructor no-signal-stack)

@test "every thread may go nearly to the limit" {
    for where in "${PLACES[@]}" frame many-threads; do
        run guarded STACK=256K TIME=none "$TARGETS/recurse" "$where" $((250 * 1024))
        assert_quiet
        assert_line "done"
    done
}

# bats test_tags=plain
@test "no thread may go past it, and the report names the recursion" {
    for where in "${PLACES[@]}"; do
        echo "$where"
        run guarded STACK=256K "$TARGETS/recurse" "$where" $((270 * 1024))
        assert_tripped stack
        assert_line --regexp "used 26[2-6][0-9]{3} bytes of stack \(budget 262144\)$"
        assert_line "  budget:  256 KiB in each thread (FUZZBUDGET_STACK)"
        assert_line --regexp "^    recursion: [0-9]{4,5} turns of #[0-9] parse_value -> #[0-9] parse_array$"
        assert_equal "$(grep -c SUMMARY <<<"$output")" 1
    done
}

@test "one large frame can't jump the limit" {
    run guarded STACK=256K "$TARGETS/recurse" frame 3000000
    assert_tripped stack
    assert_line --partial "recursion: none was found"
}

@test "the environment's size doesn't count" {
    FILLER=$(printf %100000s '') run guarded STACK=64K "$TARGETS/recurse" main $((58 * 1024))
    assert_quiet
}

@test "ACTION=log reports once and goes on, and VERBOSE gives the depth" {
    for where in main thread threads lasting-thread; do
        run guarded STACK=256K ACTION=log VERBOSE=1 "$TARGETS/recurse" $where 1000000
        assert_success
        assert_equal "$(grep -c stack-budget-exceeded <<<"$output")" 1
        assert_line --regexp " and 10[0-9]{5} bytes of stack \(budget 262144\) for "
    done
}

@test "the target's own handler of SIGSEGV works, and other crashes stay what they are" {
    run -0 guarded STACK=256K "$TARGETS/recurse" handler 1000
    assert_line "the barrier works, over the default"
    run guarded STACK=256K "$TARGETS/recurse" null 10
    assert_failure 139
    refute_output --partial fuzzbudget:
    # shellcheck disable=SC2016
    run guarded STACK=256K sh -c 'kill -SEGV $$; echo alive'
    assert_failure 139
}

@test "a coroutine is left alone, with a warning if its stack is larger than the limit" {
    run guarded STACK=256K "$TARGETS/recurse" coroutine 200000
    assert_quiet
    assert_line "arguments 12345678"
    run guarded STACK=256K "$TARGETS/recurse" coroutine 2000000
    assert_success
    assert_line --partial "coroutine whose stack is larger than the budget (1.9 MiB), and depth is NOT limited there"
}

@test "reading the unused part of a stack is no finding, but is told" {
    run guarded STACK=256K "$TARGETS/recurse" scan 1000000
    assert_success
    assert_output --partial "that thread is NOT limited"
}

@test "a limit beyond the real stack holds if the target enlarges that" {
    ulimit -S -s 512
    run guarded STACK=1M "$TARGETS/recurse" main 2000000
    assert_failure 139
    run guarded STACK=1M "$TARGETS/recurse" enlarged 900000
    assert_quiet
    run guarded STACK=1M "$TARGETS/recurse" enlarged 2000000
    assert_tripped stack
}

@test "a limit of 0 trips at once" {
    # Where the stack starts within its page is random.
    for _ in {1..50}; do
        run guarded STACK=0 "$TARGETS/recurse" main 0
        assert_tripped stack
    done
}
