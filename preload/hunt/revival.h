// Gives a forked child the threads that its parent had, where fork itself keeps only one.
//
// Each thread is parked in a signal handler first. In the child, a new thread takes over its stack
// and its thread-local storage, and returns from that handler. Node needs this: it hands work to
// its helper threads, and waits for them as it exits.
#pragma once

#include <stdbool.h>

void revival_offer(void);

// Parks all other threads for good. Returns false if one doesn't answer.
bool revival_park(void);
// In a child. Returns false if one can't be started.
bool revival_wake(void);
