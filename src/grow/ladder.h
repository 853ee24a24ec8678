// Doubles a pattern's n, in new processes, until it is plain whether its cost grows. Counted steps
// say where and how fast the time grows, and the clock says whether that lasts until the budget
// breaks. docs/growth.md has the rules.
#pragma once

#include "grow/counting.h"

enum ladder_time {
    LADDER_LINEAR,
    LADDER_COUNTED, // it grows at the places that `counting` has
    LADDER_CLOCKED, // it grows, but only the clock shows that
    LADDER_LEAP,
    LADDER_UNSURE,
};

// Set the first four members.
struct ladder {
    struct counting counting;
    const struct settings *budget;
    bool trusts_clock;    // steps are counted only once the clock has shown growth
    uint64_t least_count; // up to which a flat curve is followed in any case

    enum ladder_time time;
    bool has_kept_curve;
    uint64_t margin_count; // an n that broke the budget of time with a margin; or 0
    const char *unjudged;  // why a run was no evidence; or NULL
    uint64_t doubted;      // the last n at which the time was over budget and growing; or 0
};

// Replaces the curve, unless it is one of time that a single run bears out. Returns false if the
// runner is over.
bool ladder_climb(struct ladder *ladder);
