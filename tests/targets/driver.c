// The test harness for libAFLDriver.
#include "harness_work.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv) { // NOLINT(readability-non-const-parameter)
    (void)argc;
    (void)argv;
    outside_the_loop();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    // The driver first calls this with four bytes of its own signature.
    if (size != 4 || memcmp(data, "##SI", 4) != 0)
        parse(data, size);
    return 0;
}
