// Runs many inputs of one name from a fork server, for as long as that gives what new processes do.
// It suits a search. A verdict has to be confirmed in a new process.
#pragma once

#include "run/execute.h"

// What an empty input takes: the least of a few runs.
struct service_idle {
    uint64_t used[RESOURCES];
    uint64_t wall_ns;
    bool has_varying_bytes; // as when other threads work during the start-up
};

struct service {
    struct server server;
    struct service_idle idle[2]; // in a new process, and from the server
    unsigned runs;
    unsigned audits;
    unsigned mismatches;
    unsigned executions; // its own, of empty inputs and for comparing; the caller may reset it
};

// `input` is a file with the name that the inputs are to have. The first returns false if the
// target can't be run. The second says what the runs will cost if the target can't be served.
bool service_measure(struct service *service, struct target *target, const char *input);
void service_start(struct service *service, struct target *target, const char *input);
void service_stop(struct service *service);

static inline bool service_is_on(const struct service *service) {
    return service->server.pid;
}

// As `execute`, and from the server if that is on. Now and then the same input runs in a new
// process too, and if the two keep differing, the server is stopped.
bool service_execute(struct service *service, struct target *target, struct execution execution,
                     struct outcome *outcome);
