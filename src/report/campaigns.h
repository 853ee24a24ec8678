// Reads triaged campaign folders, ours or Zeugma's.
#pragma once

#include "defects/defect.h"
#include "report/dots.h"
#include "report/overview.h"

#define CAMPAIGNS_DEPTH_MAX 4

struct campaign {
    char *folder;
    struct overview overview; // its duration is that of the last thing that happened, if later
    defect_list defects;
    const char **keys;      // for each defect, what it is called in every campaign; interned
    coverage_list coverage; // in order of time
};

struct campaigns {
    LIST(struct campaign) list; // by subject, and then by label
    string_list problems;       // the files that are missing or broken, which have been said too
};

// `path` is one campaign, or a folder of them.
void campaigns_read(struct campaigns *campaigns, const char *path);

// Adds the rows of these campaigns' inputs.csv, where there is one, to the dots of each resource.
void campaigns_read_inputs(struct campaigns *all, const struct campaign *campaigns, size_t count,
                           struct dots dots[RESOURCES]);

// NULL unless they all have the same.
const struct settings *campaigns_common_budget(const struct campaign *campaigns, size_t count);

// From when the coverage of all of them is known.
uint64_t campaigns_coverage_start(const struct campaign *campaigns, size_t count);
uint64_t campaigns_coverage_at(const struct campaign *campaign, uint64_t time_ms);

void campaigns_free(struct campaigns *campaigns);
