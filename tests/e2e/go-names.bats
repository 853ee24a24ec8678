#!/usr/bin/env bats
# The names of Go's functions, where code of C's comes before them. TEST_GO names another Go.

load common

@test "a stripped program that is linked externally has the right names" {
    printf spin >spin
    export CGO_ENABLED=1 CC=gcc GO111MODULE=off GOCACHE=$OUT/obj/go
    for way in "exe bfd" "pie lld"; do
        "${TEST_GO:-go}" build -o decode -buildmode="${way% *}" \
            -ldflags="-s -linkmode=external -extldflags=-fuse-ld=${way#* }" "$ROOT/tests/targets/decode.go"
        run -1 fuzzbudget replay --trace --time 200ms spin -- ./decode @@
        assert_line --regexp " time +spin +in main.spin"
    done
}
