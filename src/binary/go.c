// The names of functions in a Go program.
#include "binary/go.h"

#include <string.h>

#include "base/memory.h"
#include "binary/elf_file.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

// On a 64-bit machine. The last five are offsets in the table.
struct header {
    uint32_t magic;
    uint8_t unused[3];
    uint8_t pointer_size;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t text; // 0 where the loader has yet to fill it in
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

static Elf_Data *table_in(Elf *elf) {
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(elf, ".gopclntab", &header);
    section = section ? section : elf_file_section(elf, ".data.rel.ro.gopclntab", &header);
    return section ? elf_rawdata(section, NULL) : NULL;
}

bool go_has_function(Elf *elf, const char *word) {
    Elf_Data *data = table_in(elf);
    FREED char *ending = memory_format(".%s", word);
    return data && memmem(data->d_buf, data->d_size, ending, strlen(ending) + 1);
}

struct go_function go_find_in_file(Elf *elf, uint64_t offset) {
    GElf_Shdr header;
    Elf_Data *data = table_in(elf);
    return data && elf_file_section(elf, ".text", &header)
               ? go_find_function(data->d_buf, data->d_size, header.sh_addr, offset)
               : (struct go_function){0};
}
