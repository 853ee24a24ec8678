// The lengths and offsets that must rise when a field gets longer. No format is known, so every
// number that could be one is a candidate, and sets of candidates are tried in order of likelihood.
#pragma once

#include "probe/experiment.h"

#define CANDIDATES_MAX 32
#define UNSURE_MAX 10

struct candidate {
    struct link link;
    double belief;    // the logarithm of the odds that it is a link
    bool is_harmless; // raising it alone doesn't keep the parser from the field
    bool is_chosen;
};

struct candidates {
    struct experiment *experiment;
    size_t known_count;                // of the experiment's links, those found for other fields
    LIST(struct candidate) list;       // the most doubtful first
    uint16_t guesses[1 << UNSURE_MAX]; // sets of candidates to judge against the odds, as masks
    size_t guess_count;
};

// Finds the candidates for a change that the parser accepts. Some take a run. `codes` has a bit
// for each of prefix_codes that the field may be written in.
void links_find_candidates(struct candidates *candidates, struct experiment *experiment,
                           const struct change *accepted, uint32_t codes);

// Gives the experiment the links of that guess, where 0 is the likeliest. False if there is no such
// guess.
bool links_guess(struct candidates *candidates, size_t index);

// Keeps the links of the current guess, less the doubtful ones that these changes can do without.
// Two lengths are tried, because a link may be needless for one of them by chance.
void links_keep(struct candidates *candidates, const struct change lengthened[2]);

// Takes the links of the current guess back.
void links_drop(struct candidates *candidates);
