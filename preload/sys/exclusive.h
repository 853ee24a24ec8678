// Runs delicate work, such as unwinding: with signals blocked, on a stack of our own, and one
// thread at a time. This is the library's one lock. Only a report or a sample takes it.
#pragma once

#include <stdbool.h>

// Returns what `work` does; or false, without calling it, if this thread holds the lock already, as
// when the unwinder allocates.
bool exclusive_run(bool (*work)(const void *), const void *argument);

// Waits for another thread's work, which must not be cut short or blamed on the next input.
void exclusive_wait(void);
