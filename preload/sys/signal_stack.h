// The calling thread's alternate stack for signals. One of the target's own comes first.
#pragma once

#include <stdbool.h>

// Untouched until a signal comes. Large, because the target's own handlers may end up on it too.
#define SIGNAL_STACK_BYTES ((size_t)256 * 1024)

// This memory serves whenever the thread has no other. Only the first offer counts.
void signal_stack_offer(void *memory);
// After the target has given up its own.
void signal_stack_restore(void);
// Returns false if the memory is still in use, because the thread is running on it.
bool signal_stack_withdraw(void);
