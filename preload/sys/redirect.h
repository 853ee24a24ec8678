// Hooks a function after loading, for the few targets that need it hooked.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Sends every use of `name`, in objects loaded now or later, from `original` to `hook`.
// For start-up only. Returns false if some page could not be written.
bool redirect(const char *name, const void *original, const void *hook);

struct import {
    const char *name;
    const void *hook;
};

// Sends the calls that the other loaded objects make of these functions to the hooks, as far as it
// can. Unlike `redirect`, it works for a function that glibc chooses by the processor.
void redirect_imports(const struct import *imports, size_t count);
