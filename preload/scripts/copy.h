// A throw-away copy of this process, which can't be noticed from outside and can't last.
#pragma once

#include <stdbool.h>

#define COPY_WAIT_MS 2000 // a copy can't sleep, so this is reached only on a starved machine

// Returns true in the copy. In this process it returns false, once the copy has ended.
// The copy calls `tick` every few milliseconds of its time, unless that is NULL.
bool copy_make(void (*tick)(void));
__attribute__((noreturn)) void copy_end(void);
