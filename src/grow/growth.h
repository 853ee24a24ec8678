// A pattern that is suspected to grow: what grows, where, and the shortest pattern that shows it.
#pragma once

#include "defects/finding.h"
#include "grow/sizes.h"

struct growth {
    struct pattern pattern;
    struct curve curve;
    uint64_t least_count; // an n that a check must reach, or 0
    // What is suspected, and after check_pattern what its first finding is for. It is RESOURCES for
    // a crash or a hang, and in a suspicion also for a leap.
    enum resource kind;
    struct finding *finding; // set by growth_name; check_pattern makes it the first of all, or NULL

    // Set by check_pattern.
    const char *text;     // the verdict in words; these two are interned
    const char *unjudged; // why it is no pass, though it may have no finding; or NULL
    struct order orders[RESOURCES];
    bool is_counted;      // what it says of time rests on counted steps
    struct target judge;  // the user's, or with a stand-in for a limit that isn't set
    uint64_t input_count; // the n that broke that budget with a margin; 0 if there is none

    char *path; // of its input if it has one, and otherwise of its pattern
    char *pattern_path;
    uint64_t measured_ms; // how far into the search its curve was known
    uint64_t found_ms;    // and it was confirmed
};
typedef LIST(struct growth) growth_list;

// Whether the curve suggests a defect, in one of `kinds`. It sets `kind`.
bool growth_suspect(struct growth *growth, unsigned kinds);

// Finds out where the cost comes from. False if it doesn't show again.
bool growth_name(struct runner *runner, struct growth *growth);

// A shorter pattern, as a new growth that has been named; false if none is found in the time.
// Unless it `is_careful`, which is slower, that may be of another defect.
bool growth_shrink(struct runner *runner, const struct growth *growth, bool is_careful,
                   uint64_t duration_ns, struct growth *shorter);

// The finding of a run at this size, under a limit that it breaks; or NULL if it doesn't.
struct finding *growth_provoke(struct runner *runner, const struct growth *growth,
                               enum resource kind, const struct reading *reading);

// The same for the curve's cutoff.
struct finding *growth_provoke_failure(struct runner *runner, const struct growth *growth);

// The least n that should use `share` times its allowance under `judge`, or of the stack that it
// has; or 0 if no input can be that large.
uint64_t growth_count_for(const struct growth *growth, enum resource kind, struct order order,
                          double share);

// Gives the findings their paths and marks, once the growth has its own.
void growth_mark(const struct growth *growth);

void growth_free(struct growth *growth);
