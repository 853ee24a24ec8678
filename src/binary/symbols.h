// From addresses to functions, files and lines. Each address is looked up once.
#pragma once

#include "base/memory.h"
#include "core/record.h"

// A place in the source. Each part is NULL or 0 where it isn't known.
struct source_line {
    const char *function;
    const char *file;
    unsigned line;
};

// There is one for each address, however many stacks hold it.
struct symbol {
    const char *module; // interned; "" if the address was in none
    uint64_t offset;

    bool has_own_lines;      // the module itself has them, not a separate debug package
    bool is_go;              // Go's compiler made it
    bool is_libcs;           // it is in the copy of libc that a static program holds
    bool is_stub;            // it is in the linker's code for calling another module
    const char *linker_name; // mangled, from the module's own symbol table
    uint64_t function_start; // an offset, found without names too; or `offset`
    // Of a script's frame, whose module is its file: the function and the file as a place has them.
    const char *script_name;
    const char *script_source;
    LIST(struct source_line) lines; // the innermost inlined function first; one at least
};

// A stack as the record has it, with a symbol for each address. The innermost comes first.
struct trace {
    LIST(struct symbol *) frames;
    unsigned repeats;     // recursive frames that were left out
    unsigned cycle_frame; // these as in struct record_stack
    unsigned cycle_end;
    unsigned still;
    unsigned changed_registers;
    uint64_t changed_locals;
    struct record_recursion recursion;
};

// The outermost frame is at level 1. NULL past the innermost.
static inline const struct symbol *symbols_at_level(const struct trace *trace, size_t level) {
    return level <= trace->frames.count ? trace->frames.items[trace->frames.count - level] : NULL;
}

// The one symbol for this address, not yet resolved if it is new. Any thread may call this.
struct symbol *symbols_get(const char *module, uint64_t offset);

// The one symbol for a line of a script. The strings are interned.
struct symbol *symbols_of_script(struct source_line line, const char *source, const char *name);

// Resolves all new symbols, with one run of addr2line for each module. Any thread may call it.
void symbols_resolve(void);
