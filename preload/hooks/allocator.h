// The allocator behind our hooks.
#pragma once

#include "sys/attributes.h"
#include "sys/module.h"

// Empty for glibc's, which maps memory by internal calls that never reach us.
extern HIDDEN struct module_span allocator_code;

// An allocator's own mappings are not requests: what it hands out of them has been counted.
static inline bool allocator_owns_code(uintptr_t caller) {
    return module_span_holds(allocator_code, caller);
}

// The usable size of a block, or SIZE_MAX if there is no telling, so that growing it is free.
extern HIDDEN size_t (*allocator_block_size)(void *block);
