// From an input back to a pattern that makes it, or one like it.
#pragma once

#include "grow/pattern.h"

#define REPETITION_UNIT_MAX 512 // bytes that are repeated
#define REPETITION_COUNT_MIN 8

// Returns the n that comes nearest to the input; or 0 if less than half of it is repetitions, and
// then there is no pattern to free.
uint64_t repetition_find(const char *data, size_t size, struct pattern *pattern);
