// JUnit XML. A new defect is a failed test, and a known one is a skipped test.
#pragma once

#include "defects/defect.h"

// A test for each input. `settings` are those that they ran under.
void junit_write_inputs(FILE *out, const char *program, const result_list *results,
                        const struct settings *settings);
// A test for each defect, and one for all inputs that passed, so that there is always one.
void junit_write_defects(FILE *out, const char *program, const defect_list *defects);
