// Coverage for each source file, from a build with -fprofile-instr-generate -fcoverage-mapping.
#pragma once

#include "run/outcome.h"

// Runs the inputs through `program`, with the arguments of `command`. Writes llvm-cov's summary, as
// JSON, to `summary`, and its working files to `scratch`.
bool source_coverage_measure(const char *program, char **command, result_list *inputs,
                             unsigned jobs, const char *scratch, const char *summary);
