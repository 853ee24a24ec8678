// Notices calls of a function that can't be interposed, such as one in the executable.
#pragma once

#include <stdbool.h>

#define DETOUR_BYTES 16

// Has `after` called as that call returns. The function takes at most one integer, is at least
// DETOUR_BYTES long, and isn't running. One function at a time. Sets errno if it fails.
bool detour_once(void *function, void (*after)(void));

// Sends every call to `hook`, which can go on with `moved`. It fails unless this is x86, and the
// function starts by setting up a frame. For start-up only.
bool detour_always(void *function, const void *hook, void **moved);
