// The lines of a budget file, which are a shell's assignments: export FUZZBUDGET_BYTES=16M.
#pragma once

#include "core/settings.h"

#define BUDGET_FILE_MAX ((size_t)64 * 1024)

struct budget_line {
    const struct setting *setting; // NULL for a comment, an empty line or a bad one
    const char *value;             // without its quotes
};

// It changes the line. If that is bad, it adds the reason to `error`.
struct budget_line budget_line_read(char *line, struct text *error);
