// JUnit XML. A new defect is a failed test, a known one is a skipped test, and what couldn't be
// judged is an error.
#pragma once

#include "defects/defect.h"

// A test for each input. `settings` are those that they ran under.
void junit_write_inputs(FILE *out, const char *program, const result_list *results,
                        const struct settings *settings);
// A test for each defect, and one for all inputs that passed, so that there is always one.
void junit_write_defects(FILE *out, const char *program, const defect_list *defects,
                         const result_list *results);

// Whether the file is missing, empty or an earlier JUnit of ours. A run that fails early hasn't
// found out whether any other file is one of its inputs.
bool junit_may_replace(const char *path);
