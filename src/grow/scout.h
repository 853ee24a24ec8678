// Scouting runs small inputs, and watches what the target does with them. An input that reaches a
// new edge or allocation site becomes a seed. So does one with a word put in that the target looked
// for. Candidates from such a seed are made around its new part.
#pragma once

#include "grow/dice.h"
#include "grow/runner.h"
#include "grow/stock.h"

// What the threads of a search have seen. It starts out zeroed.
struct scout {
    struct stock *stock;
    pthread_mutex_t *lock; // for that, and for the rest of this
    struct dice dice;
    size_t seeds_done;
    uint8_t *seen; // a bit for each hash of an edge, a site or a word
};

// Adds the literals of the scripts that the target loads.
void scout_scripts(struct scout *scout, struct runner *runner);

// Runs one input: the next of the user's seeds, so that what it reaches isn't new, or else a
// candidate at a small n. Returns that candidate if it reached anything new, and otherwise an empty
// pattern.
struct pattern scout_once(struct scout *scout, struct runner *runner);

void scout_free(struct scout *scout);
