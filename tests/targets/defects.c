// A parser with six planted blow-ups, a to f, and three crashes, x to z. The input's first byte
// picks one; the second scales it, and the third says how deep the recursion goes.
#include <stdint.h>

#include "target.h"

NOINLINE static void *xmalloc(size_t size) {
    return keep(malloc(size));
}

NOINLINE static void read_table(size_t scale) {
    free(xmalloc(scale * 2 * MIB));
}

NOINLINE static void read_names(size_t scale) {
    free(xmalloc(scale * 3 * MIB));
}

NOINLINE static void arena_take(size_t size) {
    static size_t left;
    if (left < size)
        free(xmalloc(left = size + 4096));
    left -= size;
}

NOINLINE static void read_nodes(size_t scale) {
    for (size_t i = 0; i < scale * 3000; i++)
        arena_take(700);
}

NOINLINE static void note_progress(void) {
    request(1000);
}

// The request that trips is often the innocent one.
NOINLINE static void read_rows(size_t scale) {
    for (size_t i = 0; i < scale * 700; i++) {
        request(2900);
        note_progress();
    }
}

static void read_value(size_t depth, size_t size);

NOINLINE static void read_list(size_t depth, size_t size) {
    read_value(depth, size);
    keep(NULL);
}

NOINLINE static void read_map(size_t depth, size_t size) {
    read_value(depth, size);
    keep(&depth);
}

NOINLINE static void read_value(size_t depth, size_t size) {
    if (!depth)
        request(size);
    else if (depth % 3)
        read_list(depth - 1, size);
    else
        read_map(depth - 1, size);
    keep(NULL);
}

NOINLINE static size_t hash_name(size_t name) {
    for (int i = 0; i < 12; i++)
        name = (size_t)keep((void *)(name * 31 + 7));
    return name;
}

NOINLINE static void find_duplicates(size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            keep((void *)hash_name(i + j));
}

NOINLINE static void overrun(size_t scale) {
    volatile char *block = xmalloc(scale);
    keep((void *)(intptr_t)block[scale]);
    free((void *)block);
}

int main(int argc, char **argv) {
    uint8_t data[3] = {0};
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
    if (!file || fread(data, 1, sizeof data, file) < 2)
        return 1;
    size_t scale = data[1];
    if (data[0] == 'a')
        read_table(scale);
    if (data[0] == 'b')
        read_names(scale);
    if (data[0] == 'c')
        read_nodes(scale);
    if (data[0] == 'd')
        read_rows(scale);
    if (data[0] == 'e')
        read_value(data[2], scale * 2 * MIB);
    if (data[0] == 'f')
        find_duplicates(scale * 100000);
    if (data[0] == 'x' && argc > 2)
        *(volatile char *)keep(NULL) = 0;
    if (data[0] == 'y' && argc > 2)
        read_value(GIB + data[2], 1);
    if (data[0] == 'z' && argc > 2)
        overrun(scale);
    return 0;
}
