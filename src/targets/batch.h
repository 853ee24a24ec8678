// Many inputs through one target, in parallel, each to a confirmed verdict.
#pragma once

#include "analysis/outcome.h"
#include "targets/target.h"

#define BATCH_JOBS_MAX 1024

struct batch {
    struct target *target;
    unsigned jobs;
    bool twice; // also checks that two runs agree
    bool quiet; // no progress bar
    // If set, it is given each result with its edges, which are then dropped. Calls don't overlap.
    void (*note_edges)(void *context, const struct result *result);
    void *context;
};

// Prepares the target for inputs: charged as the fuzzer would charge it, and without core dumps.
bool batch_prepare(struct target *target);

// A near miss is measured again, and is a finding only if it breaks the budget again.
bool batch_judge(const struct batch *batch, const char *input, struct outcome *outcome);

// Judges every result's path, and resolves the symbols of the findings.
bool batch_run(const struct batch *batch, result_list *results);
