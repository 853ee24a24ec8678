// A growth in words and figures, and its files.
#pragma once

#include "base/json.h"
#include "grow/growth.h"

#define SUMMARY_TEXT_MAX 60 // bytes that are shown of a pattern's text
#define SUMMARY_FIT_POINTS 9
#define SUMMARY_POINTS_MAX 1000

// All that is reported of a growth, in one allocation. docs/growth.md says what each part means.
// The strings are interned, and each may be NULL.
struct growth_summary {
    const char *pattern; // with long texts cut short
    const char *text;    // "time grows as n^2.0", or what happens instead
    const char *measured;
    const char *budget;
    const char *hot;
    const char *pattern_file;
    const char *steps;
    const char *mark; // of the pattern, for known lines; it isn't saved
    bool is_counted;
    enum resource kind; // RESOURCES if there is no curve
    double exponent;
    double factor; // if it is above 0, the growth is exponential
    uint64_t break_size;
    uint64_t count;
    uint64_t measured_ms;
    size_t fit_count;
    struct summary_point {
        uint64_t size;
        uint64_t cost;
    } fit[SUMMARY_FIT_POINTS];
    size_t point_count;
    struct reading points[]; // the first is for n = 1
};

// For one of a checked growth's findings. That of the first, which may be NULL, stands for them
// all.
struct growth_summary *summary_of(const struct growth *growth, const struct finding *finding,
                                  const struct target *target);

// Writes NAME.pattern; and if it has an input, NAME.input and NAME.growth.json. It sets the
// paths. `tag` ends the name.
bool summary_save(struct growth *growth, const struct target *target, const char *folder,
                  const char *tag);

json_t *summary_json(const struct growth_summary *summary);
// These return NULL if there is none.
struct growth_summary *summary_from_json(const json_t *object);
struct growth_summary *summary_saved_beside(const char *input);
