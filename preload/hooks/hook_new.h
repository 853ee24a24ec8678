// The entry points with which jemalloc, mimalloc and gcc's ASan bypass malloc.
#pragma once

// Hooks those of them that the allocator behind us defines.
void hook_new_start(void);
