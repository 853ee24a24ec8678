// What only the executable's file tells.
#include "sys/executable.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>

#include "core/text.h"
#include "sys/kernel.h"
#include "sys/next.h"

struct file {
    const char *bytes;
    size_t size;
    const ElfW(Shdr) * sections;
    size_t section_count; // 0 if the file can't be read
};

// The kernel ignores the table of sections, so a program that runs may still have a broken one.
static bool fits(const struct file *file, size_t offset, size_t size) {
    return offset <= file->size && size <= file->size - offset;
}

static struct file open_file(void) {
    struct file file = {.bytes = MAP_FAILED};
    struct stat64 status;
    int fd = kernel_open("/proc/self/exe", O_RDONLY);
    if (fd >= 0 && kernel_fstat(fd, &status) &&
        KERNEL_ALLOWS(SYS_mmap, 0, 0, PROT_READ, MAP_PRIVATE) && KERNEL_ALLOWS(SYS_munmap, 0)) {
        file.size = (size_t)status.st_size;
        file.bytes = NEXT(mmap)(NULL, file.size, PROT_READ, MAP_PRIVATE, fd, 0);
    }
    kernel_close(fd);
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)file.bytes;
    if (file.bytes != MAP_FAILED &&
        fits(&file, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr)))) {
        file.sections = (const ElfW(Shdr) *)(file.bytes + header->e_shoff);
        file.section_count = header->e_shnum;
    }
    return file;
}

static void close_file(const struct file *file) {
    if (file->bytes != MAP_FAILED)
        NEXT(munmap)((void *)file->bytes, file->size);
}

// From the table of strings in that section; "" if there is no such string.
static const char *string_at(const struct file *file, size_t section, size_t offset) {
    const ElfW(Shdr) *table = section < file->section_count ? &file->sections[section] : NULL;
    return table && offset < table->sh_size && fits(file, table->sh_offset, table->sh_size) &&
                   !file->bytes[table->sh_offset + table->sh_size - 1]
               ? file->bytes + table->sh_offset + offset
               : "";
}

bool executable_has_coverage(void) {
    struct file file = open_file();
    bool has_coverage = false;
    for (size_t i = 0; i < file.section_count && !has_coverage; i++)
        has_coverage = text_after(string_at(&file, ((const ElfW(Ehdr) *)file.bytes)->e_shstrndx,
                                            file.sections[i].sh_name),
                                  "__sancov_");
    close_file(&file);
    return has_coverage;
}

// The executable comes first.
static int take_first(struct dl_phdr_info *info, size_t size, void *first) {
    (void)size;
    *(struct dl_phdr_info *)first = *info;
    return 1;
}

static void *address_of(const ElfW(Sym) * entry) {
    struct dl_phdr_info executable;
    dl_iterate_phdr(take_first, &executable);
    uintptr_t base = ELF32_ST_TYPE(entry->st_info) == STT_TLS ? (uintptr_t)executable.dlpi_tls_data
                                                              : executable.dlpi_addr;
    return (void *)(base + entry->st_value);
}

static void search_table(const struct file *file, const ElfW(Shdr) * table,
                         struct executable_symbol *symbols, size_t count) {
    const ElfW(Sym) *entries = (const ElfW(Sym) *)(file->bytes + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *entries; i++) {
        const char *name = string_at(file, table->sh_link, entries[i].st_name);
        for (size_t j = 0; j < count && entries[i].st_shndx != SHN_UNDEF; j++) {
            const char *rest = text_after(name, symbols[j].name);
            if (rest && !*rest) {
                symbols[j].address = address_of(&entries[i]);
                symbols[j].size = entries[i].st_size;
            }
        }
    }
}

void executable_find_symbols(struct executable_symbol *symbols, size_t count) {
    struct file file = open_file();
    for (size_t i = 0; i < file.section_count; i++)
        if (file.sections[i].sh_type == SHT_SYMTAB &&
            fits(&file, file.sections[i].sh_offset, file.sections[i].sh_size))
            search_table(&file, &file.sections[i], symbols, count);
    close_file(&file);
}
