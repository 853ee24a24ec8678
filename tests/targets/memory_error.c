// memory_error KIND: commits an error for ASan to find.
#include "target.h"

int main(int argc, char **argv) {
    char *volatile block = keep(malloc(16));
    if (is(argv[argc - 1], "overflow"))
        ((volatile char *)block)[16] = 1;
    free(keep(block));
    if (is(argv[argc - 1], "realloc-freed"))
        keep(realloc(keep(block), 64)); // NOLINT(clang-analyzer-unix.Malloc)
    return 0;                           // NOLINT(clang-analyzer-unix.Malloc)
}
