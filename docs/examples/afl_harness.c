// An AFL++ persistent harness:  afl-clang-fast afl_harness.c -lfuzzbudget
#include <unistd.h>

#include "container.h"

__AFL_FUZZ_INIT()

int main(void) {
    while (__AFL_LOOP(10000)) {
        size_t size = __AFL_FUZZ_TESTCASE_LEN;
        uint8_t *copy = fuzzbudget_exact_input(__AFL_FUZZ_TESTCASE_BUF, size);
        struct container container = {copy, size, NULL};
        fuzzbudget_require(&budget, size, read_container, &container);
        free(container.table);
        fuzzbudget_exact_input_free(copy, size);
    }
    return 0;
}
