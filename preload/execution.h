// What counts as one execution: when it begins and ends, and which processes belong to it.
// Each execution has an epoch, a number that is never 0.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "afl.h"

// start.c calls at most one of these four. With none, nothing is ever charged.

// The whole run is one execution. `epoch` is that of a record that was joined, or 0.
void execution_start_top(uint64_t epoch, enum afl_harness harness);
// This process is part of its ancestor's execution.
void execution_start_child(uint64_t epoch);
// This process may become a fork server. Each of its children is an execution, or runs a loop.
void execution_start_server(enum afl_harness harness);
// One execution, which begins where a fork server's would: see replay.h.
void execution_start_replay(enum afl_harness harness);

// The epoch of the running execution, or 0. It notices the ends of a loop that no call marks.
uint64_t execution_poll(void);
// Outside an execution: whether one may begin at any moment.
bool execution_is_near(void);
// The last check before a verdict: whether this execution is surely still running.
bool execution_confirm(uint64_t epoch);

bool execution_is_top(void);
bool execution_is_whole_harness(void);

// Between iterations. The first two return false if this process isn't the one in the loop.
bool execution_end_iteration(void);
bool execution_cancel_iteration(void);
void execution_begin_iteration(void);

// For fuzzbudget_begin and fuzzbudget_end.
void execution_begin_marked(uint64_t size);
void execution_end_marked(void);

// Charges nothing from now on.
void execution_stop(void);

void execution_prepare_child(void);

// At the process's normal exit.
void execution_finish(void);
