// Hooks a function after loading, for the few targets that need it hooked.
#pragma once

#include <stdbool.h>

// Sends every use of `name`, in objects loaded now or later, from `original` to `hook`.
// For start-up only. Returns false if some page could not be written.
bool redirect(const char *name, const void *original, const void *hook);
