// The target's own functions on a stack, with each recursion collapsed.
#pragma once

#include "run/outcome.h"

#define CHAIN_FRAMES_MAX 256

// A function on the stack, inlined or not.
struct chain_frame {
    const struct symbol *symbol;
    const struct source_line *line;
    size_t level;           // of its symbol in the trace, where the outermost is 1
    bool is_recursive;      // it stands for several calls of the function
    bool is_whole_function; // the place within it says nothing, as for a slow loop
};

struct chain {
    size_t depth;
    struct chain_frame frames[CHAIN_FRAMES_MAX]; // the outermost first
};

// Follows at most `most` of the trace's frames, from the outside.
void chain_follow(const struct trace *trace, size_t most, struct chain *chain);

bool chain_is_inlined(const struct chain_frame *frame);
bool chain_is_same_function(const struct chain_frame *a, const struct chain_frame *b);

// Lines from a separate debug package don't count, because another machine may not have it.
bool chain_has_line(const struct chain_frame *frame);
