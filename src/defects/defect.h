// A defect is all the findings that have one id.
#pragma once

#include "defects/finding.h"

// What the gate says of a defect.
enum standing {
    DEFECT_UNJUDGED, // there is nothing to compare it with
    DEFECT_NEW,
    DEFECT_KNOWN,
    DEFECT_MOVED,    // it has another place now, but an input that showed it still does
    DEFECT_BY_NAMES, // the code has changed, and there are no lines to compare
    DEFECT_NO_ORDER, // its pattern is known, by a line that doesn't say how it grows
    DEFECT_IN_BASELINE,
};

struct defect {
    finding_list findings; // which it owns; the smallest input first
    // The first of the highest order of growth; or the first that is new, if only some are.
    struct finding *shown;
    struct finding *worst; // see report/harm.h
    string_list inputs;    // the paths of all, in the order in which they were found
    uint64_t first_ms;
    const char *first_message; // these three are interned
    const char *comment;       // of the line that excuses it; or NULL
    const char *hint;          // which known defect a new one is probably related to; or NULL
    enum standing standing;
};
typedef LIST(struct defect) defect_list;

// Takes over the findings. The defects come in order of first appearance.
defect_list defects_group(finding_list *findings);
void defects_free(defect_list *defects);

static inline bool defect_is_excused(const struct defect *defect) {
    return defect->standing > DEFECT_NEW;
}
