// The cycle of calls in a stack that has grown too deep. Its symbols must have been resolved.
#pragma once

#include "base/json.h"
#include "run/outcome.h"

// A line for the report, with the frames numbered as it numbers them.
void recursion_print(FILE *out, const struct trace *trace);

// {"turns": 8190, "functions": [...]}, outermost first.
json_t *recursion_json(const struct trace *trace);
