// The allocator behind our hooks. counting.c finds out what it is.
#include "hooks/allocator.h"

static size_t unknown_size(void *block) {
    (void)block;
    return SIZE_MAX;
}

struct module_span allocator_code;
size_t (*allocator_block_size)(void *block) = unknown_size;
