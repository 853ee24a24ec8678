// Many inputs through one target, in parallel, each to a confirmed verdict.
#pragma once

#include "run/outcome.h"
#include "run/target.h"

#define BATCH_JOBS_MAX 1024

struct batch {
    struct target *target;
    unsigned jobs; // 0 for one on each core
    bool twice;    // also checks that two runs agree
    // If set, it is given each result with its edges, which are then dropped. Calls don't overlap.
    void (*note_edges)(void *context, const struct result *result);
    void *context;
};

// Prepares the target for inputs: charged as the fuzzer would charge it, and without core dumps.
bool batch_prepare(struct target *target);

// The number of threads for what the user asked for, where 0 means one for each core.
unsigned batch_job_count(unsigned jobs);
// Judges every result's path, and resolves the symbols of the findings. A near miss is measured
// again, and is a finding only if it breaks the budget again.
bool batch_run(const struct batch *batch, result_list *results);

// For a thread of its own, which ends with execute_finish_thread.
bool batch_judge_one(struct target *target, struct result *result);

// Whether each is a finding or a pass. If not, it says why.
bool batch_is_judged(const result_list *results);
