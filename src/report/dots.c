// Dots of cost against size.
#include "report/dots.h"

#include "base/files.h"

#define STEP_BITS 3 // eight cells to an octave, at the finest
#define SIDE ((size_t)64 << STEP_BITS)
#define STRIDE (SIDE + 8) // with a power of two, the columns would compete for the same cache lines
#define NAME_SHOWN_MAX 60

static size_t step_of(uint64_t value) {
    int zeros = __builtin_clzll(value | 1);
    return (size_t)(63 - zeros) << STEP_BITS | (value << zeros << 1 >> (64 - STEP_BITS));
}

struct cell {
    uint32_t index; // in `kept`, + 1
    float used;     // of that dot, which most others fail against without a look at it
};

static void place(struct dots *dots, struct dot dot) {
    size_t column = step_of(dot.size) >> dots->coarseness;
    size_t row = step_of(dot.used) >> dots->coarseness;
    struct cell *cell = &dots->cells[(dot.is_finding * SIDE + column) * STRIDE + row];
    if (!cell->index) {
        LIST_ADD(&dots->kept, dot);
        *cell = (struct cell){(uint32_t)dots->kept.count, (float)dot.used};
    } else if ((float)dot.used > cell->used) {
        dots->kept.items[cell->index - 1] = dot; // NOLINT(clang-analyzer-core.NullDereference)
        cell->used = (float)dot.used;
    }
}

static void coarsen(struct dots *dots) {
    struct dots old = *dots;
    dots->kept.items = NULL;
    dots->kept.count = 0;
    dots->coarseness = dots->cells ? dots->coarseness + 1 : 0;
    dots->cells = memory_zeroed(2 * SIDE * STRIDE, sizeof *dots->cells);
    LIST_EACH (dot, &old.kept)
        place(dots, (struct dot){dot->size, dot->used, dot->is_finding, NULL});
    dots_free(&old);
}

void dots_add(struct dots *dots, struct dot dot, const char *path) {
    if (dots->count++ == DOTS_NAMED_MAX && !dots->cells)
        coarsen(dots);
    if (dots->cells) {
        place(dots, dot);
    } else {
        dot.name = memory_format("%.*s", NAME_SHOWN_MAX, files_base_name(path));
        LIST_ADD(&dots->kept, dot);
    }
}

void dots_merge(struct dots *dots, struct dots *others) {
    size_t count = dots->count + others->count;
    if (others->cells && !dots->cells)
        coarsen(dots);
    LIST_EACH (dot, &others->kept)
        dots_add(dots, (struct dot){dot->size, dot->used, dot->is_finding, NULL}, dot->name);
    dots->count = count;
    dots_free(others);
}

void dots_thin(struct dots *dots, size_t most) {
    while (dots->kept.count > most && SIDE >> dots->coarseness > 1)
        coarsen(dots);
}

void dots_free(struct dots *dots) {
    LIST_EACH (dot, &dots->kept)
        free(dot->name);
    free(dots->kept.items);
    free(dots->cells);
}
