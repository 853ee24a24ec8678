// What summary.json says of a campaign as a whole, ours or Zeugma's.
#pragma once

#include "base/json.h"

// The constant strings are interned.
struct overview {
    const char *release; // of fuzzbudget; NULL if it is Zeugma's
    const char *subject;
    const char *label;
    uint64_t duration_ms;
    string_list command;
    bool has_budget;
    struct settings budget; // only its limits and its clock count
    string_list warnings;

    // These two are only read. campaign/folder.c writes them from the inputs.
    uint64_t input_count;
    string_list not_reproduced;
};

json_t *overview_json(const struct overview *overview);
struct overview overview_from_json(const json_t *object);
void overview_free(struct overview *overview);

// How many edges had been reached at some time of a campaign.
struct coverage_point {
    uint64_t time_ms;
    uint64_t edges;
};
typedef LIST(struct coverage_point) coverage_list;

// For qsort: by time, and at one time the most edges first.
int overview_compare_points(const void *a, const void *b);
