// The gate for CI: it decides which defects are new, and which known ones didn't show.
#pragma once

#include "defects/known.h"

struct gate {
    bool is_on; // there is a file of known defects or a baseline, though it may be empty
    struct known known;
    struct known baseline;

    // Set by gate_judge.
    const defect_list *defects;
    size_t new_count;
    LIST(const struct known_entry *) unseen; // the known defects that didn't show
};

// Sets each defect's standing, comment and hint.
void gate_judge(struct gate *gate, defect_list *defects);

// Whether nothing could excuse one of these findings of a pattern, whatever else is found.
bool gate_is_surely_new(const struct gate *gate, const struct finding *findings);

void gate_free(struct gate *gate);
