// The strings, the functions and the code in an ELF file.
#pragma once

#include <stdbool.h>

#include "run/outcome.h"

// Whether the file holds this string, by which AFL++ recognises what it has compiled.
bool binary_contains(const char *path, const char *string);

// Sets all but the lines of symbols that are in one module.
void binary_find_functions(struct symbol **symbols, size_t count);

struct binary_function {
    uint8_t *bytes; // the caller frees them
    uint32_t size;  // 0 if no function is known to start there, or it is above 1 MiB
    bool is_x86_64;
    bool has_fixed_addresses; // the module isn't position-independent
};

struct binary_function binary_read_function(const char *module, uint64_t start);
