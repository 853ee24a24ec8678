// The allocator behind our hooks, and whether the target's requests really come through them.
#pragma once

#include "module.h"
#include "next.h"

// Finds the allocator and makes its requests countable. Returns false if they aren't.
bool allocator_start(void);

// Whether a real request moves the count. Under valgrind, for one, it doesn't.
bool allocator_passes_test(void);

// Whether the target's malloc comes through ours. Valid after allocator_start.
bool allocator_is_wrapped(void);

extern HIDDEN struct module_span allocator_code;

// An allocator's own mappings are not requests: what it hands out of them has been counted.
static inline bool allocator_owns_code(uintptr_t caller) {
    return module_span_holds(allocator_code, caller);
}

// The usable size of a block, or SIZE_MAX if there is no telling, so that growing it is free.
extern HIDDEN size_t (*allocator_block_size)(void *block);
