// Runs delicate work, such as unwinding, apart from the target: with signals blocked, one thread at
// a time, and on a stack of our own.
#pragma once

#include <stdbool.h>

// Returns what `work` does; or false, without calling it, if this thread is already aside, as when
// the unwinder allocates.
bool aside_run(bool (*work)(const void *), const void *argument);

// Waits for another thread's work, which must not be cut short or blamed on the next input.
void aside_wait(void);
