// The size that realloc was last asked to give a block.
//
// The allocator tells only a block's usable size, which is rounded up. Growth measured from that
// would leave the rounding free: a mapped block grown a page at a time would cost 16 bytes a step.
#pragma once

#include <stddef.h>

// The block's size as it was asked for, if that is surely known, and otherwise its usable size.
// It is never less than the truth, so growth is never overcharged.
size_t growth_last_size(const void *block, size_t usable_size);

// After each realloc, with what was charged for it. `block` is NULL if it failed.
void growth_note(const void *block, size_t usable_size, size_t size, size_t charged);
