// The lengths and offsets that must rise when a field gets longer. No format is known, so every
// number that could be one is a suspect, and sets of suspects are tried in order of likelihood.
#pragma once

#include "fields/lab.h"

#define SUSPECTS_MAX 32
#define DOUBTS_MAX 10

struct suspect {
    struct link link;
    double belief;    // the logarithm of the odds that it is a link
    bool is_harmless; // raising it alone doesn't keep the parser from the field
    bool is_chosen;
};

struct suspects {
    struct lab *lab;
    size_t known_count;                // of the lab's links, those found for other fields
    LIST(struct suspect) list;         // the most doubtful first
    uint16_t guesses[1 << DOUBTS_MAX]; // sets of suspects to judge against the odds, as masks
    size_t guess_count;
};

// Finds the suspects for a change that the parser accepts. Some take a run. `codes` has a bit
// for each of prefix_codes that the field may be written in.
void links_suspect(struct suspects *suspects, struct lab *lab, const struct change *accepted,
                   uint32_t codes);

// Gives the lab the links of that guess, where 0 is the likeliest. False if there is no such guess.
bool links_guess(struct suspects *suspects, size_t index);

// Keeps the links of the current guess, less the doubtful ones that these changes can do without.
// Two lengths are tried, because a link may be needless for one of them by chance.
void links_keep(struct suspects *suspects, const struct change lengthened[2]);

// Takes the links of the current guess back.
void links_drop(struct suspects *suspects);
