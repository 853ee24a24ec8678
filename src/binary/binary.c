// The strings, the functions and the code in an ELF file.
#include "binary/binary.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

#include "binary/elf_file.h"
#include "binary/go.h"
#include "core/budget.h"
#include "core/text.h"

#define FDE_SIZE_OFFSET 12 // after its length, its CIE and the function's start
#define FUNCTION_MAX BUDGET_MIB

bool binary_contains(const char *path, const char *string) {
    CLOSED struct elf_file binary = elf_file_open(path);
    size_t size;
    const char *data = binary.elf ? elf_rawfile(binary.elf, &size) : NULL;
    return data && memmem(data, size, string, strlen(string));
}

static void name_from(Elf *elf, const char *table, struct symbol **symbols, size_t count) {
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(elf, table, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym entry;
    for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
        if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF)
            continue;
        for (size_t j = 0; j < count; j++) {
            struct symbol *symbol = symbols[j];
            const char *name =
                symbol->offset - entry.st_value < entry.st_size && !symbol->linker_name
                    ? elf_strptr(elf, header.sh_link, entry.st_name)
                    : NULL;
            if (name) {
                symbol->linker_name = memory_intern(name);
                symbol->function_start = entry.st_value;
            }
        }
    }
}

static bool read_at(Elf *elf, uint64_t address, void *buffer, uint64_t length) {
    size_t size;
    const char *file = elf_rawfile(elf, &size);
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
        uint64_t within = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && budget_add(within, length) <= segment.p_filesz &&
            budget_add(segment.p_offset, within + length) <= size)
            return memcpy(buffer, file + segment.p_offset + within, length);
    }
    return false;
}

struct unwind_entry {
    uint64_t start;       // of the function
    uint64_t description; // the address of its FDE; 0 if there is no entry
};

// Even a stripped file lists where each function starts, sorted, for the unwinder. Every linker
// writes that table in the one encoding that is read here.
struct unwind_table {
    uint64_t address;
    const char *entries;
    size_t count;
};

static struct unwind_table unwind_table_of(Elf *elf) {
    static const unsigned char encoding[] = {1, 0x1b, 0x03, 0x3b};
    GElf_Shdr header;
    Elf_Scn *section = elf ? elf_file_section(elf, ".eh_frame_hdr", &header) : NULL;
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    if (!data || data->d_size < 12 || memcmp(data->d_buf, encoding, sizeof encoding) != 0)
        return (struct unwind_table){0};
    return (struct unwind_table){header.sh_addr, (char *)data->d_buf + 12, (data->d_size - 12) / 8};
}

static struct unwind_entry unwind_entry_at(const struct unwind_table *table, size_t index) {
    int32_t distances[2];
    memcpy(distances, table->entries + 8 * index, sizeof distances);
    return (struct unwind_entry){table->address + (uint64_t)(int64_t)distances[0],
                                 table->address + (uint64_t)(int64_t)distances[1]};
}

static struct unwind_entry find_unwind_entry(Elf *elf, uint64_t offset) {
    struct unwind_table table = unwind_table_of(elf);
    size_t low = 0;
    for (size_t high = table.count; low < high;)
        if (unwind_entry_at(&table, (low + high) / 2).start <= offset)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return low ? unwind_entry_at(&table, low - 1) : (struct unwind_entry){offset, 0};
}

address_list binary_list_functions(const char *module, uint32_t size) {
    CLOSED struct elf_file binary = elf_file_open(module);
    struct unwind_table table = unwind_table_of(binary.elf);
    address_list starts = {0};
    for (size_t i = 0; i < table.count; i++) {
        struct unwind_entry entry = unwind_entry_at(&table, i);
        uint32_t own;
        if (read_at(binary.elf, entry.description + FDE_SIZE_OFFSET, &own, sizeof own) &&
            (!size || own == size))
            LIST_ADD(&starts, entry.start);
    }
    return starts;
}

// A mangled name has the word after its length. Other names may have a package before it and a
// suffix after it, each set off by a dot.
static bool holds_word(const char *name, const char *word) {
    FREED char *mangled = memory_format("%zu%s", strlen(word), word);
    FREED char *dotted_name = memory_format(".%s.", name);
    FREED char *dotted_word = memory_format(".%s.", word);
    return (*name == '_' && strstr(name, mangled)) || strstr(dotted_name, dotted_word);
}

bool binary_has_function(const char *module, const char *word) {
    static const char *const tables[] = {".symtab", ".dynsym"};
    CLOSED struct elf_file binary = elf_file_open(module);
    for (size_t t = 0; binary.elf && t < COUNT_OF(tables); t++) {
        GElf_Shdr header;
        Elf_Scn *section = elf_file_section(binary.elf, tables[t], &header);
        Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
        GElf_Sym entry;
        for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
            const char *name = elf_strptr(binary.elf, header.sh_link, entry.st_name);
            if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx != SHN_UNDEF && name &&
                strstr(name, word) && holds_word(name, word))
                return true;
        }
    }
    return !binary.elf || go_has_function(binary.elf, word);
}

// A function's size, or 0 if it isn't known. The unwinder's table is tried first, and then the
// symbol table and Go's own, because a static program may have no sorted table for the unwinder,
// and Go's has none.
static uint64_t size_of_function(Elf *elf, uint64_t start) {
    struct unwind_entry entry = find_unwind_entry(elf, start);
    uint32_t size;
    if (entry.description && entry.start == start &&
        read_at(elf, entry.description + FDE_SIZE_OFFSET, &size, sizeof size))
        return size;
    Elf_Scn *section = elf_file_section(elf, ".symtab", &(GElf_Shdr){0});
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value == start && symbol.st_size)
            return symbol.st_size;
    return go_find_in_file(elf, start).size;
}

struct binary_function binary_read_function(const char *module, uint64_t start) {
    CLOSED struct elf_file binary = elf_file_open(module);
    uint64_t size = binary.elf ? size_of_function(binary.elf, start) : 0;
    if (!size || size > FUNCTION_MAX)
        return (struct binary_function){0};
    struct binary_function function = {memory_zeroed(size + 1, 1), (uint32_t)size,
                                       binary.header.e_machine == EM_X86_64,
                                       binary.header.e_type == ET_EXEC};
    function.is_x86_64 &= read_at(binary.elf, start, function.bytes, size);
    return function;
}

// Internal functions are recognised by their prefixes. Public names are looked up in our own libc,
// since glibc and musl share them.
static bool is_name_of_libc(const char *name) {
    static const char *const prefixes[] = {
        "__",           "_IO_",       "_int_",           "_dl_",     "libc_start_",
        "start_thread", "clone3",     "malloc_",         "msort_",   "tcache_",
        "unlink_chunk", "alloc_slot", "nontrivial_free", "_Unwind_", "_ZN10__cxxabiv1"};
    return text_starts_with_any(name, prefixes, COUNT_OF(prefixes)) ||
           dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), name);
}

static void mark_static_libc(const struct elf_file *binary, struct symbol **symbols, size_t count) {
    char loader[256] = "";
    GElf_Shdr header;
    // Only a static program holds a copy of libc. A shared library names no loader either, but it
    // needs versions of other libraries' symbols.
    if (elf_file_loader(binary, loader, sizeof loader) ||
        elf_file_section(binary->elf, ".gnu.version_r", &header))
        return;
    for (size_t i = 0; i < count; i++)
        symbols[i]->is_libcs = symbols[i]->linker_name && is_name_of_libc(symbols[i]->linker_name);
}

// A loop that calls a quick function of a library is often sampled in the stub that leads there.
static void mark_stubs(Elf *elf, struct symbol **symbols, size_t count) {
    static const char *const sections[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        GElf_Shdr header;
        if (!elf_file_section(elf, sections[i], &header))
            continue;
        for (size_t j = 0; j < count; j++)
            symbols[j]->is_stub |= symbols[j]->offset - header.sh_addr < header.sh_size;
    }
}

void binary_find_functions(struct symbol **symbols, size_t count) {
    CLOSED struct elf_file binary = elf_file_open(symbols[0]->module);
    GElf_Shdr header;
    bool has_lines = binary.elf && elf_file_section(binary.elf, ".debug_line", &header);
    for (size_t i = 0; i < count; i++) {
        symbols[i]->function_start = binary.elf
                                         ? find_unwind_entry(binary.elf, symbols[i]->offset).start
                                         : symbols[i]->offset;
        symbols[i]->has_own_lines = has_lines;
    }
    if (!binary.elf)
        return;
    name_from(binary.elf, ".symtab", symbols, count);
    name_from(binary.elf, ".dynsym", symbols, count);
    mark_static_libc(&binary, symbols, count);
    mark_stubs(binary.elf, symbols, count);
    for (size_t i = 0; i < count; i++) {
        struct go_function function = go_find_in_file(binary.elf, symbols[i]->offset);
        symbols[i]->is_go = function.name;
        if (function.name && !symbols[i]->linker_name) {
            symbols[i]->linker_name = memory_intern(function.name);
            symbols[i]->function_start = function.start;
        }
    }
}
