// The time that one execution takes, watched by a POSIX timer.
//
// Those, unlike setitimer, end at exec and leave the target's alarm and SIGPROF alone.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "core/record.h"

uint64_t timer_read_ns(clockid_t clock);

// A kernel timer that sends `number` with RECORD_SIGNAL_TICK. Returns its id, or -1.
int timer_make(clockid_t clock, int number);
// One on the wall clock that sends RECORD_SIGNAL with this value to the calling thread.
int timer_make_for_thread(enum record_signal value);
void timer_arm(int id, uint64_t first_ns, uint64_t interval_ns);

// Starts this process's timer; a forked child has none. An execution's first tick comes when the
// floor is spent. With `looping`, ticks are regular instead, and an iteration is timed from the
// first tick that falls in it, so that beginning one takes no system call.
void timer_start(bool looping);
// In a forked child, forgets the parent's.
void timer_forget(void);

// Notes that an execution begins exactly now.
void timer_mark(uint64_t epoch);

// 0 if no tick has fallen in this execution and it wasn't marked.
uint64_t timer_elapsed_ns(uint64_t epoch);

// Doesn't charge the target for what this thread has done since its CPU clock read `since_ns`.
void timer_leave_out(uint64_t since_ns);

// Runs in the signal handler. `is_spinner` says that this thread is known to be the busy one.
void timer_tick(bool is_spinner);
