// A guard is one way of holding a target to its budget. All of them write to the same record, so
// the rest of the program treats them alike.
#pragma once

#include "run/channel.h"
#include "trace/launch.h"

struct target;

// The functions after `start` may be NULL.
struct guard {
    const char *verb;      // as in "can't guard"
    const char *flag;      // that chooses it, after a blank; or empty
    const char *note;      // on what it counts, for a report; or NULL
    bool is_outside;       // it is a process of its own, and the target dies with that
    unsigned unsure_kinds; // a bit for each resource that it can measure only in some targets
    bool can_serve;        // run/server.h works with it

    // Why it can't guard this target, and the way out; or NULL if it can.
    const char *(*obstacle)(const struct target *target);
    // Once, before any thread is started. It says why if it fails.
    bool (*prepare)(struct target *target);
    // It may add to the request's environment.
    struct launch (*start)(struct process_request request, string_list *environment,
                           const struct channel *channel);

    // Changes the command for one input, which may be NULL.
    void (*add_arguments)(const struct target *target, string_list *words, const char *input,
                          uint64_t input_size);
    // With `as_fuzzed`, an error of the target's runtime has to become a crash.
    void (*add_options)(const struct target *target, string_list *environment, bool as_fuzzed);
};

// The library; the library in a libFuzzer binary; and the tracer of --trace.
extern const struct guard preload_guard, harness_guard, tracer_guard;
