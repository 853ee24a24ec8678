// LOOP_ONLY: outside a fork server, makes a harness leave the traces that it leaves under one, so
// that it can be charged for the same part of its run.
#pragma once

#include <stdbool.h>

#include "afl.h"

// Returns false if there is no such part, and the whole run is to be charged.
bool replay_prepare(enum afl_harness harness);

// For a harness with no loop: whether it has passed the point where its fork server would fork.
bool replay_server_would_fork(void);

// After the one iteration. The loop now believes that another input will come, so it can't go on.
__attribute__((noreturn)) void replay_exit(void);
