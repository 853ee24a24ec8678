// Stands in for honggfuzz's runtime: the harness's end of the protocol of its persistent mode.
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define INPUT_FD 1021
#define CONTROL_FD 1023
#define INPUT_MAX ((size_t)1 << 20)

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv) {
    LLVMFuzzerInitialize(&argc, &argv);
    const uint8_t *data = mmap(NULL, INPUT_MAX, PROT_READ, MAP_SHARED, INPUT_FD, 0);
    uint64_t size;
    while (write(CONTROL_FD, "R", 1) == 1 && read(CONTROL_FD, &size, sizeof size) == sizeof size)
        LLVMFuzzerTestOneInput(data, size);
    return 0;
}
