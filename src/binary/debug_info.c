// What DWARF says of functions and addr2line doesn't.
#include "binary/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "base/files.h"
#include "binary/elf_file.h"
#include "core/text.h"

// Each is opened once, and kept. NULL if the module has none of its own.
static Dwarf *dwarf_of(const char *module) {
    static LIST(struct opened {
        const char *module;
        Dwarf *dwarf;
    }) all;
    LIST_EACH (opened, &all)
        if (opened->module == module)
            return opened->dwarf;
    Elf *elf = elf_file_open(module).elf;
    LIST_ADD(&all, {module, elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL});
    return all.items[all.count - 1].dwarf;
}

typedef LIST(unsigned) line_list;

// Adds the first line of each function under `parent` that holds the address, innermost first.
// The function around a lambda or a local class doesn't hold it, and is searched only if
// `is_thorough`.
static void add_first_lines(Dwarf_Die *parent, uint64_t address, bool is_thorough,
                            line_list *lines) {
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end && !lines->count;
         end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        bool holds = dwarf_haspc(&die, address) > 0;
        if (holds || is_thorough || tag == DW_TAG_namespace)
            add_first_lines(&die, address, is_thorough, lines);
        int line = 0;
        if (holds && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine))
            LIST_ADD(lines, dwarf_decl_line(&die, &line) == 0 ? (unsigned)line : 0);
    }
}

// The units are searched one by one, because clang writes no index of their addresses.
unsigned debug_info_first_line(const struct symbol *symbol, size_t depth) {
    Dwarf *dwarf = dwarf_of(symbol->module);
    line_list lines = {0};
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    while (dwarf && !lines.count && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
        for (int pass = 0; pass < 2 && dwarf_haspc(&die, symbol->offset) > 0; pass++)
            add_first_lines(&die, symbol->offset, pass, &lines);
    unsigned line =
        depth < lines.count && lines.count == symbol->lines.count ? lines.items[depth] : 0;
    free(lines.items);
    return line;
}

struct wanted {
    const char *word;
    const char *file;
    Dwarf_Die unit;
};

// libdw has no name for file 0, which in DWARF 5 is the unit's own.
static int stop_at_wanted(Dwarf_Die *function, void *argument) {
    struct wanted *wanted = argument;
    const char *name = dwarf_diename(function);
    const char *rest = name ? text_after(name, wanted->word) : NULL;
    if (!rest || (*rest && *rest != '<'))
        return DWARF_CB_OK;
    const char *file = dwarf_decl_file(function);
    file = file ? file : dwarf_diename(&wanted->unit);
    return !wanted->file || !file || !strcmp(files_base_name(file), wanted->file) ? DWARF_CB_ABORT
                                                                                  : DWARF_CB_OK;
}

bool debug_info_has_function(const char *module, const char *word, const char *file) {
    Dwarf *dwarf = dwarf_of(module);
    Dwarf_CU *unit = NULL;
    struct wanted wanted = {word, file, {0}};
    while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &wanted.unit, NULL))
        if (dwarf_getfuncs(&wanted.unit, stop_at_wanted, &wanted, 0) > 0)
            return true;
    return false;
}
