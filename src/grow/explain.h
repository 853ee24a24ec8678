// Says of an input that breaks the budget whether it is endless, super-linear or only costly.
#pragma once

#include "grow/growth.h"

struct explanation {
    struct growth growth; // checked: of its repetition, or else of ever longer starts of it
    uint64_t count;       // the n of that repetition; 0 if it is none
    const char *nature;   // interned
    bool grows;
};

// `extension` is as in struct pattern. Returns false if the runner is over, or the file can't be
// read. The caller frees the growth either way.
bool explain_finding(struct runner *runner, const struct result *result, const char *extension,
                     struct explanation *explanation);

// Whether the file is a repetition, which is the better one to explain a defect by.
bool explain_is_repetition(const char *path);
