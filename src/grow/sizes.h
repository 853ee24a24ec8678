// Chooses the sizes at which the search runs a pattern: a screening, which is a quick look at one
// or two sizes, or a climb, which measures a whole curve.
#pragma once

#include "grow/runner.h"

#define SIZES_ADDED_MAX ((size_t)8 << 20) // bytes that repetitions may add

// In a set of resources, this bit stands for a crash or a hang.
#define SIZES_STOPS (1U << RESOURCES)
#define SIZES_ANY (2 * SIZES_STOPS - 1)

struct screening {
    unsigned kinds;       // that may grow
    uint64_t count;       // the n at which that showed
    enum verdict verdict; // there
    bool is_slow;         // the first run took longer than a screening should
    uint64_t signature; // equal for patterns whose repetitions cost about the same bytes and output
    bool is_unjudged;   // it was no evidence, as when the target didn't read it
};

// Looks at the pattern with about `size` bytes of repetitions. Most take one run.
struct screening sizes_screen(struct runner *runner, const struct pattern *pattern, size_t size,
                              unsigned kinds);

// Measures up and down from the screening, and stops once one of `kinds` seems to grow, or none is
// likely to.
bool sizes_climb(struct runner *runner, const struct pattern *pattern,
                 const struct screening *screening, unsigned kinds, struct curve *curve);

// Adds sizes below a cutoff for a resource, until they show how it grows, or that it leaps.
void sizes_approach_cutoff(struct runner *runner, const struct pattern *pattern,
                           struct curve *curve);
