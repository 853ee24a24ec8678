// An ELF file that is open.
#include "binary/elf_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static void start_libelf(void) {
    elf_version(EV_CURRENT);
}

struct elf_file elf_file_open(const char *path) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    struct elf_file binary = {.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    binary.elf = binary.fd < 0 ? NULL : elf_begin(binary.fd, ELF_C_READ_MMAP, NULL);
    if (binary.elf && !gelf_getehdr(binary.elf, &binary.header)) {
        elf_end(binary.elf);
        binary.elf = NULL;
    }
    return binary;
}

void elf_file_close(struct elf_file *binary) {
    elf_end(binary->elf);
    if (binary->fd >= 0)
        close(binary->fd);
}

Elf_Scn *elf_file_section(Elf *elf, const char *name, GElf_Shdr *header) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *found =
            gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (found && !strcmp(found, name) && header->sh_type != SHT_NOBITS)
            return section;
    }
    return NULL;
}

bool elf_file_loader(const struct elf_file *binary, char *path, size_t capacity) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return pread(binary->fd, path, capacity - 1, (off_t)segment.p_offset) > 0;
    return false;
}
