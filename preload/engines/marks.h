// The engine of a target that marks its own executions, with fuzzbudget_begin and fuzzbudget_end.
#pragma once

#include <stdint.h>

void marks_begin(uint64_t input_size);
void marks_end(void);
