// A shortcut through execution.c, for an engine whose iterations may take under a microsecond.
//
// It serves while only bytes and time are limited, and nobody wants to hear what was used. It gives
// no verdict: an iteration that isn't plainly within both floors is left to execution_end.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Call this after an iteration that went through execution.c. It decides whether the next ones may
// take the shortcut.
void quick_consider(void);

// Each returns false if it has done nothing.
bool quick_begin(uint64_t input_size);
bool quick_end(void);
