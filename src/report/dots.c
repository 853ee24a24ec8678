// Dots of cost against size.
#include "report/dots.h"

#include <string.h>

#define STEP_BITS 3 // eight cells to an octave, at the finest
#define SIDE ((size_t)64 << STEP_BITS)
#define STRIDE (SIDE + 8) // with a power of two, the columns would compete for the same cache lines
#define PATH_SHOWN_MAX 4096

static size_t step_of(uint64_t value) {
    int zeros = __builtin_clzll(value | 1);
    return (size_t)(63 - zeros) << STEP_BITS | (value << zeros << 1 >> (64 - STEP_BITS));
}

struct cell {
    uint32_t index; // in `kept`, + 1
    float used;     // of that dot, which most others fail against without a look at it
};

// Both texts are in one allocation.
static struct dot copy_of(struct dot dot) {
    char *texts = memory_format("%.*s%c%.100s", PATH_SHOWN_MAX, dot.path, '\0', dot.defect);
    dot.path = texts;
    dot.defect = strchr(texts, '\0') + 1;
    return dot;
}

static void place(struct dots *dots, struct dot dot) {
    size_t column = step_of(dot.size) >> dots->coarseness;
    size_t row = step_of(dot.used) >> dots->coarseness;
    struct cell *cell = &dots->cells[(dot.kind * SIDE + column) * STRIDE + row];
    if (!cell->index) {
        LIST_ADD(&dots->kept, copy_of(dot));
        *cell = (struct cell){(uint32_t)dots->kept.count, (float)dot.used};
    } else if ((float)dot.used > cell->used) {
        struct dot *kept = &dots->kept.items[cell->index - 1];
        free((char *)kept->path); // NOLINT(clang-analyzer-core.NullDereference)
        *kept = copy_of(dot);
        cell->used = (float)dot.used;
    }
}

static void coarsen(struct dots *dots) {
    struct dots old = *dots;
    dots->kept.items = NULL;
    dots->kept.count = 0;
    dots->coarseness = dots->cells ? dots->coarseness + 1 : 0;
    dots->cells = memory_zeroed(DOT_KINDS * SIDE * STRIDE, sizeof *dots->cells);
    LIST_EACH (dot, &old.kept)
        place(dots, *dot);
    dots_free(&old);
}

void dots_add(struct dots *dots, struct dot dot) {
    if (dots->count++ == DOTS_EXACT_MAX && !dots->cells)
        coarsen(dots);
    if (dots->cells)
        place(dots, dot);
    else
        LIST_ADD(&dots->kept, copy_of(dot));
}

void dots_merge(struct dots *dots, struct dots *others) {
    size_t count = dots->count + others->count;
    if (others->cells && !dots->cells)
        coarsen(dots);
    LIST_EACH (dot, &others->kept)
        dots_add(dots, *dot);
    dots->count = count;
    dots_free(others);
}

void dots_thin(struct dots *dots, size_t most) {
    while (dots->kept.count > most && SIDE >> dots->coarseness > 1)
        coarsen(dots);
}

void dots_free(struct dots *dots) {
    LIST_EACH (dot, &dots->kept)
        free((char *)dot->path);
    free(dots->kept.items);
    free(dots->cells);
}
