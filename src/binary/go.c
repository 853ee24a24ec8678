// The names of functions in a Go program.
#include "binary/go.h"

#include <stddef.h>
#include <string.h>

#include "base/memory.h"
#include "binary/elf_file.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define TEXT_IN_MODULE 176 // the offset of `text` in the runtime's moduledata

// On a 64-bit machine. The last five are offsets in the table.
struct header {
    uint32_t magic;
    uint8_t unused[3];
    uint8_t pointer_size;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t text; // 0 from Go 1.26 on, and where the loader has yet to fill it in
    uint64_t names;
    uint64_t units;
    uint64_t files;
    uint64_t lines;
    uint64_t functions;
};

// They are sorted, and one more marks the end of the last function.
struct entry {
    uint32_t start;       // from `text`
    uint32_t description; // from `functions`; its second word is the name's offset
};

static bool read_at(const uint8_t *table, size_t size, uint64_t offset, void *buffer,
                    size_t length) {
    return offset <= size && length <= size - offset && memcpy(buffer, table + offset, length);
}

struct go_function go_find_function(const uint8_t *table, size_t size, uint64_t text,
                                    uint64_t address) {
    struct header header;
    if (!read_at(table, size, 0, &header, sizeof header) || header.pointer_size != 8 ||
        (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20))
        return (struct go_function){0};
    text = header.text ? header.text : text;
    for (uint64_t low = 0, high = header.function_count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        struct entry pair[2];
        uint32_t name;
        if (!read_at(table, size, header.functions + middle * sizeof *pair, pair, sizeof pair))
            break;
        if (address < text + pair[0].start) {
            high = middle;
        } else if (address >= text + pair[1].start) {
            low = middle + 1;
        } else if (read_at(table, size, header.functions + pair->description + 4, &name,
                           sizeof name) &&
                   header.names + name < size &&
                   memchr(table + (header.names + name), '\0', size - (header.names + name))) {
            return (struct go_function){(const char *)table + (header.names + name),
                                        text + pair[0].start, pair[1].start - pair[0].start};
        } else {
            break;
        }
    }
    return (struct go_function){0};
}

static Elf_Scn *section_of_table(Elf *elf, GElf_Shdr *header) {
    Elf_Scn *section = elf_file_section(elf, ".gopclntab", header);
    return section ? section : elf_file_section(elf, ".data.rel.ro.gopclntab", header);
}

static Elf_Data *table_in(Elf *elf) {
    return elf_rawdata(section_of_table(elf, &(GElf_Shdr){0}), NULL);
}

// Some linkers leave a pointer 0, and give its value only in its relocation.
static uint64_t pointer_in(Elf *elf, Elf_Scn *section, uint64_t offset) {
    GElf_Shdr header;
    Elf_Data *data = elf_rawdata(section, NULL);
    uint64_t value = 0;
    if (!data || !data->d_buf || !gelf_getshdr(section, &header) ||
        !read_at(data->d_buf, data->d_size, offset, &value, sizeof value) || value)
        return value;
    Elf_Data *relocations = elf_getdata(elf_file_section(elf, ".rela.dyn", &(GElf_Shdr){0}), NULL);
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(relocations, i, &entry); i++)
        if (entry.r_offset == header.sh_addr + offset)
            return (uint64_t)entry.r_addend;
    return 0;
}

// An external linker puts code of C's before Go's.
static uint64_t find_text(Elf *elf) {
    GElf_Shdr header;
    uint64_t text = pointer_in(elf, elf_file_section(elf, ".go.module", &header), TEXT_IN_MODULE);
    text = text ? text
                : pointer_in(elf, section_of_table(elf, &header), offsetof(struct header, text));
    return text || !elf_file_section(elf, ".text", &header) ? text : header.sh_addr;
}

bool go_has_function(Elf *elf, const char *word) {
    Elf_Data *data = table_in(elf);
    FREED char *ending = memory_format(".%s", word);
    return data && memmem(data->d_buf, data->d_size, ending, strlen(ending) + 1);
}

struct go_function go_find_in_file(Elf *elf, uint64_t offset) {
    Elf_Data *data = table_in(elf);
    return data ? go_find_function(data->d_buf, data->d_size, find_text(elf), offset)
                : (struct go_function){0};
}
