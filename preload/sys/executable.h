// What only the executable's file tells: the names of its sections, and the symbols that it doesn't
// export. Stripping removes those symbols, but not the names. Each call maps the file for a moment.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Whether it was compiled with SanitizerCoverage, as a fuzzer's harness is.
bool executable_has_coverage(void);

struct executable_symbol {
    const char *name;
    void *address; // NULL if it is not found; this thread's copy of a thread-local variable
    size_t size;
};

// Fills in those that it defines.
void executable_find_symbols(struct executable_symbol *symbols, size_t count);
