#!/usr/bin/env bats
# The library, the tracer and calibrate under gVisor. scripts/gvisor.sh runs these.

load ../common

sandboxed() {
    timeout 300 runsc --network=none --ignore-cgroups "do" "$OUT/fuzzbudget" "$@"
}

@test "a blow-up is found with its line, by the library and by the tracer, and its twin passes" {
    printf '#include <stdlib.h>\nint main(int count, char **words) {\n    return !malloc(atol(words[1]));\n}\n' >greedy.c
    cc -g -O0 -o greedy greedy.c
    for way in --time=20s --trace; do
        run -0 sandboxed run --time=20s "$way" -- "$PWD/greedy" 1000
        run -71 sandboxed run --time=20s "$way" -- "$PWD/greedy" 1000000000
        assert_line --regexp "#0 .* in main .*greedy.c:3"
    done
}

@test "calibrate measures the stack that is used, and not all that is mapped" {
    echo tea >input
    run -0 sandboxed calibrate "$PWD/input" -- cat @@
    assert_line "# export FUZZBUDGET_STACK=130K"
}
