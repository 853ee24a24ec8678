// From a pattern's curve to a defect: what grows, where, and the shortest pattern that shows it.
#pragma once

#include "defects/finding.h"
#include "grow/sizes.h"

struct growth {
    struct pattern pattern;
    struct curve curve;
    enum resource kind; // the one that it is reported for; RESOURCES for a crash, a hang or a leap

    // Set by growth_name, and again by confirm_growth.
    struct outcome outcome;
    struct finding *finding;
    const char *hot; // the function that most of the cost comes from; interned, or NULL

    // Set by confirm_growth.
    struct target judge; // the user's, or with a stand-in for a limit that isn't set
    bool has_stand_in;
    uint64_t break_size;  // where the curve meets the budget; 0 if that is out of reach
    uint64_t input_count; // the n that broke it with a margin; 0 if there is no such input

    char *path; // of its input if it has one, and otherwise of its pattern
    char *pattern_path;
    uint64_t measured_ms; // how far into the search its curve was known
    uint64_t found_ms;    // and it was confirmed
};
typedef LIST(struct growth) growth_list;

// Whether the curve shows a defect, in one of `kinds`. It sets `kind`.
bool growth_judge(struct growth *growth, const struct settings *settings, unsigned kinds);

// Finds out where the cost comes from. False if it doesn't show again.
bool growth_name(struct runner *runner, struct growth *growth);

// A shorter pattern, as a new growth that has been named; false if none is found in the time.
// Unless it `is_careful`, which is slower, that may be of another defect.
bool growth_shrink(struct runner *runner, const struct growth *growth, bool is_careful,
                   uint64_t duration_ns, struct growth *shorter);

// Takes over the outcome of a run of this target, as the evidence of where the cost comes from.
void growth_adopt(struct growth *growth, const struct outcome *outcome,
                  const struct target *target);

// Gives the finding the marks of the growth's pattern and input, once it has its path.
void growth_mark(const struct growth *growth);

void growth_free(struct growth *growth);
