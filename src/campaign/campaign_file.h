// campaign.json, and the budget file beside it: what `fuzz` ran, so that it can be run again.
#pragma once

#include "base/budget_file.h"
#include "base/memory.h"

#define CAMPAIGN_FILE_VERSION 1
#define CAMPAIGN_BUDGET_NAME "campaign.budget"

struct campaign_file {
    string_list command;
    char *directory; // where it was run
    char *subject;
    char *label;
    uint64_t duration_ms;
    int crash_status;     // as in struct target
    string_list warnings; // why the last run's result can't be taken for a clean one
};

bool campaign_file_exists(const char *folder);
// The campaign folder that `path` is, or lies in, as a new string; or NULL.
char *campaign_file_find(const char *path);
bool campaign_file_read(const char *folder, struct campaign_file *campaign);
bool campaign_file_write(const char *folder, const struct campaign_file *campaign,
                         const struct budget *budget);
void campaign_file_free(struct campaign_file *campaign);
