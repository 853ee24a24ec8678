// A shortcut through execution.c, for an engine whose iterations may take under a microsecond.
//
// It serves while only bytes and time are limited, and nobody wants to hear what was used. It gives
// no verdict: an iteration that isn't plainly within both floors is left to execution_end.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// After an iteration that took the long way: decides whether the next may take this one.
void quick_consider(void);

// Each returns false if it has done nothing.
bool quick_begin(uint64_t input_size);
bool quick_end(void);
