// How long the running execution has taken, on the budget's clock.
//
// Reading the CPU clock is a system call, so an iteration is timed from the first tick that falls
// in it, and a short one isn't timed at all. The coarse wall clock is free, and bounds what was
// missed.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

clockid_t stopwatch_clock(void);
uint64_t stopwatch_read_ns(void);

// Notes that an execution began this long ago.
void stopwatch_start(uint64_t epoch, uint64_t earlier_ns);
// Notes only the coarse wall time of its beginning.
void stopwatch_note_beginning(void);
// For iterations that don't call stopwatch_note_beginning, so that an earlier beginning isn't taken
// for theirs.
void stopwatch_forget_beginning(void);
bool stopwatch_is_started(uint64_t epoch);

// 0 if it wasn't started in this execution.
uint64_t stopwatch_elapsed_ns(uint64_t epoch);

// Without a system call: whether it has surely taken no more than this.
bool stopwatch_is_surely_within(uint64_t duration_ns);
// The coarse wall time since the clock was last read.
uint64_t stopwatch_unread_ns(void);
// For an execution that wasn't timed: the latest reading at which it can have begun, or BUDGET_NONE
// if there is no telling. It must be asked before the clock is read again.
uint64_t stopwatch_latest_start_ns(void);
void stopwatch_start_at(uint64_t epoch, uint64_t reading_ns);

// Doesn't charge the target for what this thread has done since its CPU clock read `since_ns`.
void stopwatch_leave_out(uint64_t since_ns);
