// Chooses the sizes at which a pattern is run: a quick look, or a whole curve.
#pragma once

#include "growth/lab.h"

#define LADDER_SIZE_MAX ((size_t)8 << 20) // bytes that repetitions may add

// In a set of resources, this bit stands for a crash or a hang.
#define LADDER_STOPS (1U << RESOURCES)
#define LADDER_ANY (2 * LADDER_STOPS - 1)

struct glance {
    unsigned kinds;       // that may grow
    uint64_t count;       // the n at which that showed
    enum verdict verdict; // there
    bool is_slow;         // the first run took longer than a glance should
};

// Looks at the pattern with about `size` bytes of repetitions. Most take one run.
struct glance ladder_glance(struct lab *lab, const struct pattern *pattern, size_t size,
                            unsigned kinds);

// The first measures up and down from the glance, and stops once one of `kinds` is seen to grow, or
// none is likely to. The second replaces the curve, and goes on as far as the limits allow.
bool ladder_climb(struct lab *lab, const struct pattern *pattern, const struct glance *glance,
                  unsigned kinds, struct curve *curve);
bool ladder_climb_to_top(struct lab *lab, const struct pattern *pattern, struct curve *curve);
