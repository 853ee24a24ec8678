// A finding's type and five frames, which is Zeugma's rule for a failure. failures.json shows them,
// and the baselines of release 0.1.0 hold their hash, so that must not change. defects/ does the
// grouping.
#pragma once

#include "defects/chain.h"

#define CAUSE_FRAMES_MAX 5

struct cause {
    const char *id; // interned
    const char *type;
    const struct trace *trace; // the whole stack that the frames come from; may be NULL
    size_t depth;
    struct chain_frame frames[CAUSE_FRAMES_MAX];
};

// Of a finding whose symbols have been resolved. It points into the outcome.
struct cause cause_of(const struct outcome *outcome);

// For a time finding: how many frames, from the outside, reach the one whose loop is going round.
// SIZE_MAX if none is seen to.
size_t cause_depth_of_loop(const struct evidence *evidence);

// For a time finding: the stack of the trip, or a usual one if unwinding happened to fail there.
const struct trace *cause_sound_trace(const struct evidence *evidence);
