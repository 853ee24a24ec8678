// Dots of cost against size, in bounded memory. When there are too many to draw, the highest in
// each cell of a logarithmic grid stands for the rest, so that outliers stay.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

#define DOTS_EXACT_MAX 2000

enum dot_kind { DOT_WITHIN, DOT_OVER, DOT_HUNG, DOT_KINDS };

struct dot {
    uint64_t size;
    uint64_t used;
    enum dot_kind kind;
    const char *path; // these two are copied; the second is the id, or empty
    const char *defect;
};

struct dots {
    size_t count; // ever added
    LIST(struct dot) kept;
    struct cell *cells; // NULL until they are thinned
    unsigned coarseness;
};

void dots_add(struct dots *dots, struct dot dot);
// Adds the others, and frees them.
void dots_merge(struct dots *dots, struct dots *others);
// Leaves about `most` or fewer.
void dots_thin(struct dots *dots, size_t most);
void dots_free(struct dots *dots);
