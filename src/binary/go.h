// The names of functions in a Go program, from the table that its runtime uses for panics.
// Stripping leaves that table in.
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct go_function {
    const char *name; // it lies in the table; NULL if no function is at that address
    uint64_t start;
    uint64_t size;
};

// `table` is the section .gopclntab of Go 1.18 or later, and `text` the address of the first
// function.
struct go_function go_find_function(const uint8_t *table, size_t size, uint64_t text,
                                    uint64_t address);
// Whether the table of an ELF file has a function whose name ends in this word.
bool go_has_function(Elf *elf, const char *word);
// As go_find_function, for any ELF file.
struct go_function go_find_in_file(Elf *elf, uint64_t offset);
