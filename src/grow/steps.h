// From counted steps to the places whose work grows faster than the input.
//
// An instruction that runs ever more often for each repetition got its turns from another such
// instruction, by a jump, a call or by following it. Going back that way ends at a cycle that
// nothing of the kind leads into: a loop that is entered no more often than the input grows, or a
// recursion. That cycle is the place, and all that it leads to is charged to it. If it is in libc
// or another runtime, the place is the call that the target's own code made.
#pragma once

#include "binary/code.h"
#include "grow/trend.h"
#include "run/tally.h"

struct steps_place {
    struct trace trace;      // the place and its callers; the symbols aren't resolved yet
    struct code_range range; // the loop or the call; CODE_WHOLE for a recursion
    struct series series;    // with its callees
    struct order order;
};

struct steps {
    LIST(struct steps_place) places; // the one with the most steps first
    struct series others;            // all steps but theirs
};

// The tallies are for the sizes n = `counts`.
struct steps steps_analyse(const tally *const tallies[TREND_POINTS],
                           const uint64_t counts[TREND_POINTS]);
void steps_free(struct steps *steps);

// The steps that a place should take at a larger n, and those that all else should.
double steps_of_place(const struct steps_place *place, uint64_t count);
double steps_of_others(const struct steps *steps, uint64_t count);

// The steps that a whole run should take at n = `count`, from the tallies of two smaller sizes.
double steps_forecast(const tally *const tallies[2], const uint64_t counts[2], uint64_t count);
