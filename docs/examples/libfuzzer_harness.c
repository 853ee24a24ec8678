// A libFuzzer harness:  clang -fsanitize=fuzzer libfuzzer_harness.c -lfuzzbudget
#include "container.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct container container = {data, size, NULL};
    fuzzbudget_require(&budget, size, read_container, &container);
    free(container.table);
    return 0;
}
