// Chooses the sizes at which a pattern's steps are counted, and counts them. The sizes follow from
// the counts and not from the clock, so that one build gives one exponent on any machine.
#pragma once

#include "grow/runner.h"
#include "grow/steps.h"

#define COUNTING_COUNT_MAX 16384
// A size that takes longer than this without Valgrind isn't among the first that are counted.
#define COUNTING_QUICK_NS (100 * UNITS_MS)

// Set the first three members, and `obstacle` if one is known.
struct counting {
    struct runner *runner;
    const struct pattern *pattern;
    struct curve *curve; // it says which sizes are safe, and gains those that it lacks

    bool has_started;
    const char *obstacle; // why steps can't be counted, to follow "because"; or NULL
    // Of the last four sizes. Only the places are kept that would come to take most of the steps.
    struct steps steps;
    uint64_t top;  // the largest of those sizes
    bool is_steep; // whether the steps as a whole end steeply there
    LIST(struct counted {
        uint64_t count;
        tally rows;
    })
    counted;
};

// Counts at small sizes, unless it has done so.
void counting_start(struct counting *counting);

// For a growth that starts later. It goes up the curve's sizes until it finds a further place or
// a higher order, or until the next would take too long.
void counting_go_higher(struct counting *counting);

// Drops the places whose growth must have ended, since the top of the curve was too quick for it.
void counting_drop_ended(struct counting *counting);

void counting_free(struct counting *counting);
