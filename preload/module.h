// What is loaded at an address: the ELF object and its exported symbols.
// Nothing here allocates, and from glibc 2.35 nothing locks.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

bool module_find(uintptr_t address, struct module *module);

// The addresses of the object that holds `address`; empty if none does.
struct module_span module_span_of(uintptr_t address);

// A value in the dynamic section, or 0. The second is for tags that hold an address.
uintptr_t module_value(const struct module *module, intptr_t tag);
void *module_table(const struct module *module, intptr_t tag);

// The dynamic symbol table, and its length.
size_t module_symbols(const struct module *module, ElfW(Sym) * *symbols);

// False if no loaded object exports this name. For start-up only.
bool module_any_defines(const char *name);

// The exported function that holds `address`: its name or NULL, and its addresses or none.
const char *module_function_name(const struct module *module, uintptr_t address);
struct module_span module_function_span(uintptr_t address);
