// What is loaded at an address. dladdr would tell too, but it takes the loader's lock.
#include "sys/module.h"

#include <dlfcn.h>

#include "core/text.h"

#define VERSION_IS_HIDDEN 0x8000

#if __GLIBC_PREREQ(2, 35)

bool module_find(uintptr_t address, struct module *module) {
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    const struct link_map *map = found.dlfo_link_map;
    *module = (struct module){map->l_addr, (uintptr_t)found.dlfo_map_start,
                              (uintptr_t)found.dlfo_map_end, map->l_name, map->l_ld};
    return true;
}

#else

struct module_query {
    uintptr_t address;
    struct module *module;
};

static int visit(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    const struct module_query *query = context;
    struct module module = {.base = info->dlpi_addr, .start = UINTPTR_MAX, .path = info->dlpi_name};
    for (unsigned i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = module.base + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            module.dynamic = (const ElfW(Dyn) *)start;
        if (segment->p_type != PT_LOAD)
            continue;
        module.start = start < module.start ? start : module.start;
        module.end = start + segment->p_memsz;
    }
    *query->module = module;
    return query->address >= module.start && query->address < module.end;
}

bool module_find(uintptr_t address, struct module *module) {
    return dl_iterate_phdr(visit, &(struct module_query){address, module});
}

#endif

struct module_span module_span_of(uintptr_t address) {
    struct module module;
    if (!module_find(address, &module))
        return (struct module_span){0};
    return (struct module_span){module.start, module.end - module.start};
}

uintptr_t module_value(const struct module *module, intptr_t tag) {
    for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static uintptr_t distance_between(uintptr_t a, uintptr_t b) {
    return a > b ? a - b : b - a;
}

// The loader relocates these in place, except where the section is read-only, as in the vDSO. That
// may have been linked for any address, so the reading that is nearer to the section holds.
void *module_table(const struct module *module, intptr_t tag) {
    uintptr_t value = module_value(module, tag);
    uintptr_t section = (uintptr_t)module->dynamic;
    bool is_relocated =
        distance_between(value, section) <= distance_between(module->base + value, section);
    return (void *)(!value || is_relocated ? value : module->base + value);
}

struct gnu_hash {
    uint32_t bucket_count;
    uint32_t first; // earlier symbols are imports, and not in the table
    const uint32_t *buckets;
    const uint32_t *chains;
};

static bool read_gnu_hash(const struct module *module, struct gnu_hash *table) {
    const uint32_t *words = module_table(module, DT_GNU_HASH);
    if (!words || !words[0])
        return false;
    const uint32_t *buckets = words + 4 + words[2] * (sizeof(uintptr_t) / sizeof(uint32_t));
    *table = (struct gnu_hash){words[0], words[1], buckets, buckets + words[0]};
    return true;
}

// Only the hash table knows how many symbols there are. In GNU's, the last chain ends with them.
size_t module_symbols(const struct module *module, ElfW(Sym) * *symbols) {
    *symbols = module_table(module, DT_SYMTAB);
    struct gnu_hash table;
    if (!read_gnu_hash(module, &table)) {
        const uint32_t *old_table = module_table(module, DT_HASH);
        return old_table ? old_table[1] : 0;
    }
    uint32_t last = 0;
    for (uint32_t i = 0; i < table.bucket_count; i++)
        last = table.buckets[i] > last ? table.buckets[i] : last;
    if (last < table.first)
        return table.first;
    while (!(table.chains[last - table.first] & 1))
        last++;
    return last + 1;
}

// An old version of a function is kept for old programs, and marked as hidden.
static bool is_named(const struct module *module, const ElfW(Sym) * symbols, size_t index,
                     const char *name) {
    const char *names = module_table(module, DT_STRTAB);
    const char *rest = text_after(names + symbols[index].st_name, name);
    const uint16_t *versions = rest && !*rest ? module_table(module, DT_VERSYM) : NULL;
    return rest && !*rest && symbols[index].st_shndx != SHN_UNDEF &&
           !(versions && (versions[index] & VERSION_IS_HIDDEN));
}

static const ElfW(Sym) * find_in(const struct module *module, const char *name, uint32_t hash) {
    struct gnu_hash table;
    ElfW(Sym) *symbols = module_table(module, DT_SYMTAB);
    if (!read_gnu_hash(module, &table)) {
        for (size_t i = 0, count = module_symbols(module, &symbols); i < count; i++)
            if (is_named(module, symbols, i, name))
                return &symbols[i];
        return NULL;
    }
    for (uint32_t i = table.buckets[hash % table.bucket_count]; i >= table.first && i; i++) {
        uint32_t link = table.chains[i - table.first];
        if ((link | 1) == (hash | 1) && is_named(module, symbols, i, name))
            return &symbols[i];
        if (link & 1)
            break;
    }
    return NULL;
}

const struct link_map *module_own(void) {
    const struct link_map *map = _r_debug.r_map;
    while (map->l_next && map->l_ld != _DYNAMIC)
        map = map->l_next;
    return map;
}

// The loader lists objects in the order in which it searches them. Sets `base` for the symbol.
static const ElfW(Sym) * find_between(const struct link_map *first, const struct link_map *end,
                                      const char *name, uintptr_t *base) {
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const ElfW(Sym) *symbol = NULL;
    for (const struct link_map *map = first; map != end && !symbol; map = map->l_next) {
        *base = map->l_addr;
        symbol = find_in(&(struct module){.base = map->l_addr, .dynamic = map->l_ld}, name, hash);
    }
    return symbol;
}

// Only the loader knows where a thread-local variable is, or which variant of a function it chose.
static void *address_of(const ElfW(Sym) * symbol, uintptr_t base, void *scope, const char *name) {
    unsigned type = symbol ? ELF32_ST_TYPE(symbol->st_info) : STT_NOTYPE;
    return type == STT_TLS || type == STT_GNU_IFUNC ? dlsym(scope, name)
           : symbol                                 ? (void *)(base + symbol->st_value)
                                                    : NULL;
}

void *module_lookup(const char *name) {
    uintptr_t base = 0;
    const ElfW(Sym) *symbol = find_between(_r_debug.r_map, NULL, name, &base);
    return address_of(symbol, base, RTLD_DEFAULT, name);
}

// If the library was dlopened, libc comes before it.
void *module_lookup_next(const char *name) {
    uintptr_t base = 0;
    const struct link_map *own = module_own();
    const ElfW(Sym) *symbol = find_between(own->l_next, NULL, name, &base);
    if (!symbol)
        symbol = find_between(_r_debug.r_map->l_next, own, name, &base);
    return address_of(symbol, base, RTLD_NEXT, name);
}

void *module_lookup_in_glibc(const char *name) {
    uintptr_t base = 0;
    const struct link_map *map = _r_debug.r_map;
    while (map->l_next && !find_between(map, map->l_next, "gnu_get_libc_version", &base))
        map = map->l_next;
    const ElfW(Sym) *symbol = find_between(map, map->l_next, name, &base);
    return address_of(symbol, base, RTLD_NEXT, name);
}

// A symbol that is weak and missing is among the imports, which come before GNU's hash table.
bool module_executable_imports(const char *name) {
    struct module module = {.base = _r_debug.r_map->l_addr, .dynamic = _r_debug.r_map->l_ld};
    struct gnu_hash table;
    ElfW(Sym) *symbols = module_table(&module, DT_SYMTAB);
    const char *names = module_table(&module, DT_STRTAB);
    size_t count = read_gnu_hash(&module, &table) ? table.first : module_symbols(&module, &symbols);
    for (size_t i = 0; i < count; i++) {
        const char *rest = text_after(names + symbols[i].st_name, name);
        if (rest && !*rest && symbols[i].st_shndx == SHN_UNDEF)
            return true;
    }
    return false;
}

size_t module_symbol_size(const char *name) {
    const ElfW(Sym) *symbol = find_between(_r_debug.r_map, NULL, name, &(uintptr_t){0});
    return symbol ? symbol->st_size : 0;
}

static const ElfW(Sym) * function_at(const struct module *module, uintptr_t address) {
    ElfW(Sym) * symbols;
    size_t count = module_symbols(module, &symbols);
    for (size_t i = 0; i < count; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && ELF32_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
            address - module->base - symbols[i].st_value < symbols[i].st_size)
            return &symbols[i];
    return NULL;
}

const char *module_function_name(const struct module *module, uintptr_t address) {
    const ElfW(Sym) *symbol = function_at(module, address);
    return symbol ? (const char *)module_table(module, DT_STRTAB) + symbol->st_name : NULL;
}
