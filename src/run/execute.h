// One guarded execution of a target. Any thread may run one.
#pragma once

#include "run/outcome.h"
#include "run/server.h"
#include "run/stage.h"
#include "run/target.h"

struct execution {
    // In the foreground the target has our standard streams, and our signals are passed on to it.
    // Otherwise it reads only a copy of its input, and its output is dropped.
    bool foreground;
    const char *input;      // for @@, or else for standard input; may be NULL in the foreground
    struct content content; // in the background, may replace the file's own bytes

    // These three are for the foreground.
    bool relays_stdin; // see relay.h
    bool names_a_file;
    uint64_t input_size; // the most that it can be

    struct server *server; // if it is running, it forks the target; for the background
    bool is_untimed;
    bool hashes_output;
    bool wants_edges;
    struct profile *profile; // if not NULL, it is filled
    struct words *words;     // the same, by its `wish`
    uint32_t watched_key;    // of a site in the profile, whose stack goes to `watched`
    struct trace *watched;
    unsigned overshoot;                // how many times its budget it may use before it is stopped
    const _Atomic bool *is_called_off; // ends it as an interrupt does; may be NULL
};

// False if the target couldn't be run or guarded, which has been said, or on an interruption.
bool execute(struct target *target, const struct execution *execution, struct outcome *outcome);

// Removes what this thread has kept from one execution to the next.
void execute_finish_thread(void);
