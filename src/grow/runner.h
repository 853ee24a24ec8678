// Runs patterns, with every resource measured and with limits that only keep the machine safe.
// Each thread has a runner of its own.
#pragma once

#include <pthread.h>

#include "grow/curve.h"
#include "grow/pattern.h"
#include "run/service.h"

// What it takes to run inputs whose names have one extension.
struct setup {
    const char *extension;
    char *template; // an empty file with such a name
    struct service service;
};

struct runner {
    const struct target *original; // with the user's budget
    struct target target;
    unsigned jobs;          // above 1, it may count steps at several sizes at once
    pthread_mutex_t *cores; // held while it does, to keep other runners waiting; may be NULL
    bool wants_server;      // it may be turned off for a while
    const _Atomic bool *is_called_off; // may be NULL
    _Atomic uint64_t *executions;      // it counts them there
    LIST(struct setup) setups;
    uint64_t start_ns; // the wall time that an empty input takes
    uint64_t busy_ns;  // that its runs have taken
    bool has_failed;   // which has been said
};

// Set the members up to `executions` before this, but for `target`.
void runner_open(struct runner *runner);
void runner_close(struct runner *runner);

// Whether it has failed, been called off or been interrupted. The runs below then return false.
bool runner_is_over(const struct runner *runner);

// What an empty input uses.
bool runner_idle(struct runner *runner, const struct pattern *pattern, struct reading *reading);

// It is stopped after `time_ns`.
bool runner_read(struct runner *runner, const struct pattern *pattern, uint64_t count,
                 uint64_t time_ns, struct reading *reading);

// A run that records what the target does. For its files it is a new process. The outcome can be
// freed in any case.
bool runner_scout(struct runner *runner, const struct pattern *pattern, uint64_t count,
                  struct profile *profile, struct words *words, struct outcome *outcome);

// An outcome's verdict as a reading has it.
enum verdict runner_verdict_of(const struct outcome *outcome);

// A file with the name that the pattern's inputs get.
const char *runner_template(struct runner *runner, const struct pattern *pattern);

// A run that is meant to break `limit` of one resource, for the evidence that this leaves.
// With RESOURCES there is no such limit.
bool runner_provoke(struct runner *runner, const struct pattern *pattern, uint64_t count,
                    enum resource kind, uint64_t limit, struct outcome *outcome);

// A run in a new process, under the budget of `judge`.
bool runner_judge(struct runner *runner, struct target *judge, const struct pattern *pattern,
                  uint64_t count, unsigned overshoot, struct outcome *outcome);
