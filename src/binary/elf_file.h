// An ELF file that is open, by way of libelf.
#pragma once

#include <gelf.h>
#include <stdbool.h>

struct elf_file {
    int fd;
    Elf *elf; // NULL if it isn't an ELF file
    GElf_Ehdr header;
};

struct elf_file elf_file_open(const char *path);
void elf_file_close(struct elf_file *binary);
#define CLOSED __attribute__((cleanup(elf_file_close)))

// NULL if there is none of that name with bytes in the file.
Elf_Scn *elf_file_section(Elf *elf, const char *name, GElf_Shdr *header);

// Reads the path of its loader into a zeroed buffer. False if it has none.
bool elf_file_loader(const struct elf_file *binary, char *path, size_t capacity);
