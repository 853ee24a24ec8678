// Probes a file: runs the experiments of probe/ on a target.
#pragma once

#include "base/json.h"
#include "base/pace.h"
#include "probe/envelope.h"
#include "probe/locate.h"
#include "run/service.h"

#define PROBER_EXECUTIONS_DEFAULT 2000

struct probe {
    struct target *target; // prepared
    FILE *out;
    const char
        *output; // the folder for inputs that break the budget; with NULL, no field is pushed
    unsigned executions_max;
    struct pace *pace; // for a campaign, which it then serves without a progress bar; or NULL
    bool has_found;
    bool has_failed; // or has been called off

    // The rest is for prober.c and account.c.
    const char *path;
    struct experiment experiment;
    struct envelope envelope; // that the experiment's bytes go into, if it has a kind
    struct profile profile;
    struct service service;
    uint64_t rested_ns;
    size_t executions;
    size_t checksums;
    struct left_out gaps; // of all experiments on this file
    json_t *result;
    enum verdict verdict; // of the unchanged file
    int status;
    bool has_narrow_finding;   // in this experiment
    LIST(size_t) used_offsets; // of the fields in its findings
};

// Adds an object for the file to the array `results`.
void prober_run(struct probe *probe, const char *path, json_t *results);
