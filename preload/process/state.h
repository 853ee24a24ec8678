// Which execution is running in this process, as a state machine. docs/architecture.md draws it.
//
// Each execution has an epoch, a number that is never 0. The record holds the newest, so a process
// or a thread that finds another number there knows that its own execution is over.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum phase {
    PHASE_OFF,     // nothing is charged
    PHASE_SERVER,  // a fork server, or the way to one
    PHASE_SETUP,   // before the first iteration
    PHASE_BETWEEN, // between two iterations
    PHASE_PAUSED,  // fuzzbudget_end has come before any fuzzbudget_begin
    PHASE_RUNNING,
    PHASES
};

enum event {
    EVENT_SERVE, // this process may become a fork server
    EVENT_AWAIT, // it is on the way to its first iteration
    EVENT_ENTER, // it has got there
    EVENT_BEGIN, // an execution begins, whatever came before
    EVENT_NEXT,  // the next iteration begins
    EVENT_END,
    EVENT_PAUSE,
    EVENT_STOP,
    EVENTS
};

// Returns false, and changes nothing, if the event can't happen in this phase. Of two threads that
// try the same step, only one takes it. The top process makes a new epoch as it enters
// PHASE_RUNNING, and retires the old one as it enters PHASE_SETUP or PHASE_OFF.
bool state_step(enum event event);

// The same for EVENT_NEXT, in fewer instructions. Returns the new epoch, or 0.
uint64_t state_next(void);

// Enters PHASE_RUNNING in an execution that has begun already.
void state_join(uint64_t epoch);

// The top process is the one that the fuzzer or the command line waits for. Only it begins and ends
// executions, and the others belong to them.
void state_set_top(bool is_top);

// The rest only read.

enum phase state_phase(void);
// The epoch of the running execution, or 0.
uint64_t state_epoch(void);
// The same, but also after it has ended.
uint64_t state_last_epoch(void);
// Outside an execution: whether one may begin at any moment.
bool state_is_near(void);
// Whether this process has no execution, and none is about to begin. It reads the phase once, so
// any thread may ask. Asking state_epoch and then state_is_near would not do: both could say no
// while another thread goes from one iteration to the next.
bool state_is_over(void);
// state_is_of_top says whether this memory is the top process's, which is also true in its child of
// vfork. state_is_top is false in such a child, and takes a system call to tell.
bool state_is_of_top(void);
bool state_is_top(void);
