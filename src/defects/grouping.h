// Which findings are one defect.
#pragma once

#include "defects/signature.h"

struct grouping_member {
    const struct signature *signature;
    // Set by grouping_assign, and the same for all members of a defect.
    const struct signature *defect; // the signature that stands for it
    const char *id;                 // interned
};

// Give the members smallest input first. The result then doesn't depend on how they were run.
void grouping_assign(struct grouping_member *members, size_t count);

// Whether two findings, taken alone, are one defect.
bool grouping_is_same(const struct signature *a, const struct signature *b);
