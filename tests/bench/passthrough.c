// The least that any wrapper can cost: one jump.
#include <stddef.h>

void *__libc_malloc(size_t size);
void *malloc(size_t size);

void *malloc(size_t size) {
    return __libc_malloc(size);
}
