// A parser of unchecked counts. The input is a letter that picks the way, and then the counts.
#include <stdint.h>

#include "target.h"

// Nothing is freed, as in the parsers that it stands for.
// NOLINTBEGIN(clang-analyzer-unix.Malloc)

#ifndef NAMES_MAX
#define NAMES_MAX SIZE_MAX
#endif

NOINLINE static size_t read_count(FILE *file) {
    char word[32];
    return fscanf(file, "%31s", word) == 1 ? number(word) : 0;
}

// These two have the same machine code.
NOINLINE void read_names(FILE *file) {
    size_t count = read_count(file);
    keep(malloc(count < NAMES_MAX ? count : NAMES_MAX));
}

NOINLINE void read_rows(FILE *file) {
    size_t count = read_count(file);
    keep(malloc(count < SIZE_MAX ? count : SIZE_MAX));
}

NOINLINE static void read_constant_pool(FILE *file) {
    keep(malloc(read_count(file)));
    keep(calloc(read_count(file), 4));
}

NOINLINE static void descend(size_t depth) {
    if (depth)
        descend(depth - 1);
    keep(&depth);
}

int main(int argc, char **argv) {
    FILE *file = fopen(argv[argc - 1], "r");
    int way = fgetc(file);
    if (way == 'c')
        keep(malloc(200 * MIB));
    if (way == 'b')
        read_constant_pool(file);
    read_names(file);
    read_rows(file);
    if (way == 'd')
        descend(GIB);
    for (volatile int forever = way == 'e'; forever;)
        keep(file);
    fclose(file);
}
// NOLINTEND(clang-analyzer-unix.Malloc)
