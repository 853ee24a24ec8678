// What DWARF says of functions and addr2line doesn't, by way of libdw.
#pragma once

#include "binary/symbols.h"

// The line on which a function's definition begins, or 0. `depth` counts the symbol's inlined
// functions from the innermost, as its `lines` do.
unsigned debug_info_first_line(const struct symbol *symbol, size_t depth);

// How many other functions with its name, in a file with its name, come before it. They may be
// overloads, or static functions in other folders.
unsigned debug_info_earlier_namesakes(const struct symbol *symbol, size_t depth);

// Whether the module's source has a function of this name, which has no namespace. One that was
// inlined everywhere is in no symbol table, but is found here. Unless `file` is NULL, the function
// must be in a file of that name.
bool debug_info_has_function(const char *module, const char *word, const char *file);
