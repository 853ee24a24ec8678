// Dots of cost against size.
#include "report/dots.h"

#define STEP_BITS 3 // eight cells to an octave, at the finest
#define SIDE ((size_t)64 << STEP_BITS)

static size_t step_of(uint64_t value) {
    int zeros = __builtin_clzll(value | 1);
    return (size_t)(63 - zeros) << STEP_BITS | (value << zeros << 1 >> (64 - STEP_BITS));
}

static void place(struct dots *dots, struct dot dot) {
    size_t column = step_of(dot.size) >> dots->coarseness;
    size_t row = step_of(dot.used) >> dots->coarseness;
    uint32_t *cell = &dots->cells[(column * SIDE + row) * 2 + dot.is_finding];
    if (!*cell) {
        LIST_ADD(&dots->kept, dot);
        *cell = (uint32_t)dots->kept.count;
    } else if (dot.used >
               dots->kept.items[*cell - 1].used) { // NOLINT(clang-analyzer-core.NullDereference)
        dots->kept.items[*cell - 1] = dot;
    }
}

static void coarsen(struct dots *dots) {
    struct dots old = *dots;
    dots->kept.items = NULL;
    dots->kept.count = 0;
    dots->coarseness = dots->cells ? dots->coarseness + 1 : 0;
    dots->cells = memory_zeroed(SIDE * SIDE * 2, sizeof *dots->cells);
    LIST_EACH (dot, &old.kept)
        place(dots, (struct dot){dot->size, dot->used, dot->is_finding, NULL});
    dots_free(&old);
}

void dots_add(struct dots *dots, struct dot dot, const char *name, size_t name_length) {
    if (dots->count++ == DOTS_NAMED_MAX)
        coarsen(dots);
    if (dots->cells) {
        place(dots, dot);
    } else {
        dot.name = memory_copy(name, name_length);
        LIST_ADD(&dots->kept, dot);
    }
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
