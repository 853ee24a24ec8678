// What tells one failure from another: its type and five frames. docs/campaigns.md has the rules.
#pragma once

#include "analysis/outcome.h"

#define CAUSE_FRAMES_MAX 5

// A function on the stack, inlined or not.
struct cause_frame {
    const struct symbol *symbol;
    const struct source_line *line;
    bool is_whole_function; // the place within it says nothing, as for a slow loop
};

struct cause {
    const char *id; // interned
    const char *type;
    const struct trace *trace; // the whole stack that the frames come from; may be NULL
    size_t depth;
    struct cause_frame frames[CAUSE_FRAMES_MAX];
};

// Of a finding whose symbols have been resolved. It points into the outcome.
struct cause cause_of(const struct outcome *outcome);
