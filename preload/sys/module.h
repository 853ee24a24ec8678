// The loaded ELF objects and their exported symbols, by address and by name.
// Nothing here allocates, and from glibc 2.35 nothing locks.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sys/attributes.h"

struct module {
    uintptr_t base; // added to the addresses in the file
    uintptr_t start;
    uintptr_t end;
    const char *path; // empty for the executable
    const ElfW(Dyn) * dynamic;
};

struct module_span {
    uintptr_t start;
    uintptr_t size;
};

static inline bool module_span_holds(struct module_span span, uintptr_t address) {
    return address - span.start < span.size;
}

// This library, and whether an address is in its code.
const struct link_map *module_own(void);

static inline bool module_is_ours(uintptr_t address) {
    extern HIDDEN const char __ehdr_start[], _end[]; // the linker's
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)_end;
}

bool module_find(uintptr_t address, struct module *module);

// The addresses of the object that holds `address`; empty if none does.
struct module_span module_span_of(uintptr_t address);

// A value in the dynamic section, or 0. The second is for tags that hold an address.
uintptr_t module_value(const struct module *module, intptr_t tag);
void *module_table(const struct module *module, intptr_t tag);

// The dynamic symbol table, and its length.
size_t module_symbols(const struct module *module, ElfW(Sym) * *symbols);

// As dlsym with RTLD_DEFAULT and RTLD_NEXT. dlsym itself takes the loader's lock, and may allocate,
// so it could not be called from inside malloc or a signal handler.
void *module_lookup(const char *name);
void *module_lookup_next(const char *name);
// Past any other library's version.
void *module_lookup_in_glibc(const char *name);
bool module_executable_imports(const char *name);
// The size of its first definition, or 0.
size_t module_symbol_size(const char *name);

// The name of the exported function that holds `address`, or NULL.
const char *module_function_name(const struct module *module, uintptr_t address);
