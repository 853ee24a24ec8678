// Notices the next call of a function that can't be interposed, such as one in the executable.
#pragma once

#include <stdbool.h>

#define DETOUR_BYTES 16

// Has `after` called as that call returns. The function takes at most one integer, is at least
// DETOUR_BYTES long, and isn't running. One function at a time. Sets errno if it fails.
bool detour_once(void *function, void (*after)(void));
