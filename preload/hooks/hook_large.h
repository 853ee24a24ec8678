// Charges a large request before a sanitizer in the executable sees it.
//
// The sanitizer's own hooks tell only of what it has granted. With allocator_may_return_null, a
// request for more than the machine has would never be seen.
#pragma once

#include <stdbool.h>
#include <stddef.h>

void hook_large_start(void);

// Whether the block that this thread has just been granted is charged already.
bool hook_large_has_charged(size_t size);
