// Reads triaged campaign folders, ours or Zeugma's.
#pragma once

#include "base/json.h"
#include "campaign/afl_folder.h"
#include "report/dots.h"

#define CAMPAIGNS_DEPTH_MAX 4

struct campaign {
    char *folder;
    const char *subject; // interned
    const char *label;   // interned
    uint64_t duration_ms;
    json_t *summary;
    json_t *failures;       // each also has "key", the same in every campaign, and "inputCount"
    coverage_list coverage; // in order of time
};

struct campaigns {
    LIST(struct campaign) list; // by subject, and then by label
    string_list problems;       // the files that are missing or broken, which have been said too
};

// `path` is one campaign, or a folder of them.
void campaigns_read(struct campaigns *campaigns, const char *path);

// Adds the rows of inputs.csv, if there is one, to the dots of each resource.
void campaigns_read_inputs(struct campaigns *campaigns, const struct campaign *campaign,
                           struct dots dots[RESOURCES]);

uint64_t campaigns_coverage_at(const struct campaign *campaign, uint64_t time_ms);

void campaigns_free(struct campaigns *campaigns);
