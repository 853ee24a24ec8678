// Hooks a function after loading, by rewriting the loader's tables.
#include "sys/redirect.h"

#include <string.h>
#include <sys/auxv.h>

#include "sys/module.h"
#include "sys/next.h"

struct redirection {
    const char *name;
    uintptr_t original;
    uintptr_t hook;
    bool failed;
};

// The loader makes RELRO read-only in whole pages, rounding its end down.
static int protection_of(const struct dl_phdr_info *info, uintptr_t address, uintptr_t page) {
    int protection = 0;
    for (unsigned i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        uintptr_t end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && address >= start && address < (end & -page))
            return PROT_READ;
        if (segment->p_type == PT_LOAD && address >= start && address < end)
            protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

static bool overwrite(const struct dl_phdr_info *info, uintptr_t *word, uintptr_t value) {
    uintptr_t page_size = getauxval(AT_PAGESZ);
    void *page = (void *)((uintptr_t)word & -page_size);
    int protection = protection_of(info, (uintptr_t)word, page_size);
    if (NEXT(mprotect)(page, page_size, protection | PROT_WRITE) != 0)
        return false;
    *word = value;
    return NEXT(mprotect)(page, page_size, protection) == 0;
}

typedef void relocation_visitor(const struct dl_phdr_info *info, uintptr_t *word,
                                const ElfW(Sym) * symbol, const char *name, void *context);

// Rel and Rela entries both start with the word's offset.
static void each_relocation(const struct dl_phdr_info *info, const struct module *module,
                            relocation_visitor *visitor, void *context) {
    static const int tags[][2] = {
        {DT_RELA, DT_RELASZ}, {DT_REL, DT_RELSZ}, {DT_JMPREL, DT_PLTRELSZ}};
    const ElfW(Sym) *symbols = module_table(module, DT_SYMTAB);
    const char *names = module_table(module, DT_STRTAB);
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
        const char *table = module_table(module, tags[i][0]);
        size_t size = table ? module_value(module, tags[i][1]) : 0;
        uintptr_t kind =
            tags[i][0] == DT_JMPREL ? module_value(module, DT_PLTREL) : (uintptr_t)tags[i][0];
        for (size_t at = 0; at < size;
             at += kind == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel))) {
            const ElfW(Rel) *entry = (const ElfW(Rel) *)(table + at);
            const ElfW(Sym) *symbol = &symbols[entry->r_info >> (sizeof(uintptr_t) == 8 ? 32 : 8)];
            if (symbol != symbols)
                visitor(info, (uintptr_t *)(module->base + entry->r_offset), symbol,
                        names + symbol->st_name, context);
        }
    }
}

// A relocation that is bound already.
static void rebind(const struct dl_phdr_info *info, uintptr_t *word, const ElfW(Sym) * symbol,
                   const char *name, void *context) {
    (void)symbol;
    struct redirection *redirection = context;
    if (*word == redirection->original && !strcmp(name, redirection->name))
        redirection->failed |= !overwrite(info, word, redirection->hook);
}

// The definition itself, which lazy binding and dlopen will look up.
static void redefine(const struct dl_phdr_info *info, const struct module *module,
                     struct redirection *redirection) {
    ElfW(Sym) * symbols;
    size_t count = module_symbols(module, &symbols);
    const char *names = module_table(module, DT_STRTAB);
    for (size_t i = 0; i < count; i++)
        if (module->base + symbols[i].st_value == redirection->original &&
            !strcmp(names + symbols[i].st_name, redirection->name))
            redirection->failed |= !overwrite(info, (uintptr_t *)&symbols[i].st_value,
                                              redirection->hook - module->base);
}

static int visit(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct redirection *redirection = context;
    struct module module;
    if (!module_find((uintptr_t)info->dlpi_phdr, &module))
        return 0;
    each_relocation(info, &module, rebind, redirection);
    if (redirection->original >= module.start && redirection->original < module.end)
        redefine(info, &module, redirection);
    return 0;
}

bool redirect(const char *name, const void *original, const void *hook) {
    struct redirection redirection = {name, (uintptr_t)original, (uintptr_t)hook, false};
    dl_iterate_phdr(visit, &redirection);
    return !redirection.failed;
}

struct imports {
    const struct import *items;
    size_t count;
};

static void bind_import(const struct dl_phdr_info *info, uintptr_t *word, const ElfW(Sym) * symbol,
                        const char *name, void *context) {
    const struct imports *imports = context;
    for (size_t i = 0; i < imports->count && symbol->st_shndx == SHN_UNDEF; i++)
        if (*name == *imports->items[i].name && !strcmp(name, imports->items[i].name))
            overwrite(info, word, (uintptr_t)imports->items[i].hook);
}

static int visit_imports(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct module module;
    if (!module_is_ours((uintptr_t)info->dlpi_phdr) &&
        module_find((uintptr_t)info->dlpi_phdr, &module))
        each_relocation(info, &module, bind_import, context);
    return 0;
}

void redirect_imports(const struct import *imports, size_t count) {
    dl_iterate_phdr(visit_imports, &(struct imports){imports, count});
}
