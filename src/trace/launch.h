// Starts a target under --trace. This is all that the rest of the program uses of this folder.
//
// The target is our child, as it is with the preload. A second child, the tracer, attaches to it
// and writes to the record what the library would have written there.
#pragma once

#include "base/process.h"
#include "core/record.h"

struct launch {
    pid_t target;
    pid_t tracer;
    bool is_refused; // tracing can't be done here, which has been said
};

// Why this program can't be traced, and the way out; or NULL if it can.
const char *launch_obstacle(const char *path);

// Call this once, before any thread is started. Sets errno if it fails.
bool launch_prepare(void);

// As process_start does, it returns -1 for `target`, with errno set, if that can't be run.
// The settings are those in the request's environment. `segment` is the record's.
struct launch launch_traced(const struct process_request *request, struct record *record,
                            int segment);

// Kills the tracer, and with it all that it still traces. Returns false if it had failed by then.
bool launch_stop(pid_t tracer);
