// One guarded execution of a target. Any thread may run one.
#pragma once

#include "analysis/outcome.h"
#include "targets/target.h"

struct execution {
    // In the foreground the target has our standard streams, and our signals are passed on to it.
    // Otherwise it reads only its input, its output is dropped, and a crash is a verdict.
    bool foreground;
    const char *input;   // for @@, or else for standard input; may be NULL in the foreground
    int spooled_stdin;   // in the foreground, a descriptor to take the place of ours, or 0
    uint64_t input_size; // in the foreground, as far as we can tell
    bool hashes_output;
    bool wants_edges;
    struct profile *profile; // if not NULL, it is filled
    uint32_t watched_key;    // of a site in it, whose stack goes to `watched`
    struct trace *watched;
    unsigned overshoot; // how many times its budget it may use before it is stopped
};

// False if the target couldn't be run or guarded, which has been said, or on an interruption.
bool execute(struct target *target, const struct execution *execution, struct outcome *outcome);
