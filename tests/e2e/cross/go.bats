#!/usr/bin/env bats
# The names of functions in a program of Go 1.26, which TEST_GO names. scripts/runtimes.sh runs this.

load ../common

@test "a stripped program that is linked externally has the right names" {
    printf spin >spin
    export CGO_ENABLED=1 CC=gcc GO111MODULE=off GOCACHE=$OUT/obj/newer-go
    for way in "exe bfd" "pie lld"; do
        "$TEST_GO" build -o decode -buildmode="${way% *}" \
            -ldflags="-s -linkmode=external -extldflags=-fuse-ld=${way#* }" "$ROOT/tests/targets/decode.go"
        run -1 fuzzbudget replay --trace --time 200ms spin -- ./decode @@
        assert_line --regexp " time +spin +in main.spin"
    done
}
