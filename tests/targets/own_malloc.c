// own_malloc HOW: misbehaves with an allocator of its own, which reserves a large arena.
#include <sys/mman.h>

#include "target.h"

void *malloc(size_t size) {
    static char *arena;
    if (!arena)
        arena = mmap(NULL, GIB + 64 * MIB, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    char *block = arena;
    arena += (size + 15) & ~(size_t)15;
    return block;
}

void free(void *block) {
    (void)block;
}

int main(int argc, char **argv) {
    misbehave(argv[argc - 1]);
    return 0;
}
