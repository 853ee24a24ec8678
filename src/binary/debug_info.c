// What DWARF says of functions and addr2line doesn't.
#include "binary/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "base/files.h"
#include "binary/elf_file.h"
#include "core/text.h"

// Where a function is defined. The strings are libdw's.
struct definition {
    Dwarf_Die die;
    const char *name;
};

struct opened {
    const char *module;
    Dwarf *dwarf; // NULL if the module has none of its own
    LIST(struct definition) definitions;
};

static int add_definition(Dwarf_Die *function, void *argument) {
    struct opened *opened = argument;
    const char *name = dwarf_diename(function);
    if (name)
        LIST_ADD(&opened->definitions, {*function, name});
    return DWARF_CB_OK;
}

// Each is opened once, and kept.
static const struct opened *open_module(const char *module) {
    static LIST(struct opened) all;
    LIST_EACH (opened, &all)
        if (opened->module == module)
            return opened;
    Elf *elf = elf_file_open(module).elf;
    LIST_ADD(&all, {module, elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL, {0}});
    struct opened *opened = &all.items[all.count - 1];
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    while (opened->dwarf && !dwarf_get_units(opened->dwarf, unit, &unit, NULL, NULL, &die, NULL))
        dwarf_getfuncs(&die, add_definition, opened, 0);
    return opened;
}

typedef LIST(Dwarf_Die) die_list;

// Adds each function under `parent` that holds the address, innermost first. The function around a
// lambda or a local class doesn't hold it, and is searched only if `is_thorough`.
static void add_functions(Dwarf_Die *parent, uint64_t address, bool is_thorough,
                          die_list *functions) {
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end && !functions->count;
         end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        bool holds = dwarf_haspc(&die, address) > 0;
        if (holds || is_thorough || tag == DW_TAG_namespace)
            add_functions(&die, address, is_thorough, functions);
        if (holds && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine))
            LIST_ADD(functions, die);
    }
}

// The units are searched one by one, because clang writes no index of their addresses.
static bool find_function(const struct symbol *symbol, size_t depth, Dwarf_Die *function) {
    Dwarf *dwarf = open_module(symbol->module)->dwarf;
    die_list all = {0};
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    while (dwarf && !all.count && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
        for (int pass = 0; pass < 2 && dwarf_haspc(&die, symbol->offset) > 0; pass++)
            add_functions(&die, symbol->offset, pass, &all);
    bool is_found = depth < all.count && all.count == symbol->lines.count;
    if (is_found)
        *function = all.items[depth];
    free(all.items);
    return is_found;
}

static unsigned line_of(Dwarf_Die function) {
    int line;
    return dwarf_decl_line(&function, &line) == 0 ? (unsigned)line : 0;
}

unsigned debug_info_first_line(const struct symbol *symbol, size_t depth) {
    Dwarf_Die function;
    return find_function(symbol, depth, &function) ? line_of(function) : 0;
}

// The entry that a copy of a function, or its definition outside a class, refers to.
static Dwarf_Die origin_of(Dwarf_Die function) {
    Dwarf_Attribute link;
    for (int steps = 0; steps < 4 && (dwarf_attr(&function, DW_AT_abstract_origin, &link) ||
                                      dwarf_attr(&function, DW_AT_specification, &link));
         steps++)
        dwarf_formref_die(&link, &function);
    return function;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

// libdw has no name for file 0, which in DWARF 5 is the unit's own.
static const char *file_of(Dwarf_Die function) {
    Dwarf_Die origin = origin_of(function);
    Dwarf_Die unit;
    const char *file = dwarf_decl_file(&function);
    return files_base_name(file ? file
                                : or_empty(dwarf_diename(dwarf_diecu(&origin, &unit, NULL, NULL))));
}

static bool has_word(const char *name, const char *word, size_t length) {
    return !strncmp(name, word, length) && (!name[length] || name[length] == '<');
}

bool debug_info_has_function(const char *module, const char *word, const char *file) {
    LIST_EACH (function, &open_module(module)->definitions)
        if (has_word(function->name, word, strlen(word)) &&
            (!file || !strcmp(file_of(function->die), file)))
            return true;
    return false;
}

// The name of the class or the namespace, without template arguments; interned.
static const char *scope_of(Dwarf_Die function) {
    Dwarf_Die origin = origin_of(function);
    Dwarf_Die *scopes = NULL;
    const char *name =
        or_empty(dwarf_getscopes_die(&origin, &scopes) > 2 ? dwarf_diename(scopes + 1) : NULL);
    FREED char *word = memory_copy(name, strcspn(name, "<"));
    free(scopes);
    return memory_intern(word);
}

// Text that sorts as the definitions do; interned. Units may reach one header by different paths,
// so only a unit's own file is told by its folder.
static const char *position_of(Dwarf_Die function) {
    Dwarf_Die origin = origin_of(function);
    Dwarf_Die unit;
    Dwarf_Attribute folder;
    const char *path = or_empty(dwarf_diename(dwarf_diecu(&origin, &unit, NULL, NULL)));
    bool is_own = !strcmp(files_base_name(path), file_of(function));
    FREED char *text = memory_format(
        "%s/%s %010u",
        is_own ? or_empty(dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &folder))) : "",
        is_own ? path : "", line_of(function));
    return memory_intern(text);
}

unsigned debug_info_earlier_namesakes(const struct symbol *symbol, size_t depth) {
    Dwarf_Die own;
    const char *name = find_function(symbol, depth, &own) ? dwarf_diename(&own) : NULL;
    if (!name)
        return 0;
    size_t length = strcspn(name, "<");
    const char *position = position_of(own);
    LIST(const char *) earlier = {0};
    LIST_EACH (other, &open_module(symbol->module)->definitions) {
        if (!has_word(other->name, name, length) || strcmp(file_of(other->die), file_of(own)) != 0)
            continue;
        const char *other_position = position_of(other->die);
        bool is_counted = strcmp(other_position, position) < 0;
        LIST_EACH (counted, &earlier)
            is_counted &= *counted != other_position;
        if (is_counted && scope_of(other->die) == scope_of(own))
            LIST_ADD(&earlier, other_position);
    }
    free(earlier.items);
    return (unsigned)earlier.count;
}
