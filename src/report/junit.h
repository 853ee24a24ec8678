// JUnit XML. A new defect is a failed test, and a known one is a skipped test.
#pragma once

#include "base/json.h"

struct junit_case {
    const char *name;
    uint64_t time_ns;
    const json_t *defect; // as in failures.json; NULL for a pass, which needs none of the rest
    const char *type;
    const char *message;
    const char *report;
};

// `defects` are those of the cases that will follow, and may hold NULL.
void junit_begin(FILE *out, const char *program, size_t case_count, const json_t *const *defects,
                 size_t defect_count);
void junit_write_case(FILE *out, const char *program, const struct junit_case *test);
void junit_end(FILE *out);
