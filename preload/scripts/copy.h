// A throw-away copy of this process, which can't be noticed from outside and can't last.
#pragma once

#include <stdbool.h>

// Returns true in the copy. In this process it returns false, once the copy has ended.
// The copy calls `tick` every few milliseconds of its time, unless that is NULL.
bool copy_make(void (*tick)(void));
__attribute__((noreturn)) void copy_end(void);
