// Spins for ever in the linker's stub for labs, so that every sample lands there.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static long call_stub(long number) {
    return labs(number) + 1;
}

int main(int argc, char **argv) {
    (void)argv;
    // In a program at a fixed address, a library's function has the address of its stub. That
    // starts with a jump of six bytes through a pointer, which is now aimed at the stub itself.
    char *volatile stub = (char *)labs;
    int32_t distance;
    memcpy(&distance, stub + 2, sizeof distance);
    *(char **)(stub + 6 + distance) = stub;
    return (int)call_stub(argc);
}
