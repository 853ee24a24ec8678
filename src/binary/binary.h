// The strings, the functions and the code in an ELF file.
#pragma once

#include <stdbool.h>

#include "binary/symbols.h"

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

// Where each function that the unwinder knows starts, in order. With a `size` other than 0, only
// those that have so many bytes. The caller frees the list.
typedef LIST(uint64_t) address_list;
address_list binary_list_functions(const char *module, uint32_t size);

// Whether the symbol table may have a function whose name ends in this word. It does if the file
// can't be read.
bool binary_has_function(const char *module, const char *word);
