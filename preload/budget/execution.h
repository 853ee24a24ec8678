// Begins and concludes executions. Engines call these; they drive the state machine and the gauges.
#pragma once

#include "core/resources.h"
#include "process/engine.h"
#include "process/state.h"
#include "sys/seccomp.h"

// What a process has used in the programs that it ran before this one.
struct execution_usage {
    bool is_handed_over;
    uint64_t used[RESOURCES];
    uint64_t input_size; // 0 unless the floors weren't enough for that
};

// Makes this the process's engine. It comes before any of the rest.
void execution_start(struct engine chosen);
bool execution_is_started(void);

// Makes this process the top one, whose input is the executions'.
void execution_become_top(void);

// Makes the rest of this process one execution. With an `epoch` of 0 that is a new one, and
// otherwise the process joins the one that has that epoch.
void execution_run_process(uint64_t epoch, const struct execution_usage *earlier);

// Both prepare the gauges for many executions in this process. execution_await_loop also enters the
// set-up phase, so that nothing is charged before the first iteration.
void execution_prepare_loop(void);
void execution_await_loop(void);

// `event` is EVENT_BEGIN or EVENT_NEXT. Nothing happens if there is no such step from this phase.
void execution_begin_iteration(enum event event, bool is_wanted_exactly);
// Judges the running execution, if there is one, and then takes the step.
void execution_end(enum event event);
// Ends it without a verdict.
void execution_cancel(void);

// If it isn't NULL, it is called as each execution is concluded.
extern HIDDEN void (*execution_observer)(void);

// Call this before making any child. It looks up the input's size and puts the epoch into the
// environment, because a child can't find out either for itself.
void execution_prepare_child(void);

// Call this before an exec. It judges what this process has used, and returns that for the next
// program to go on from.
struct execution_usage execution_hand_over(void);

// At the process's normal exit, and at _exit.
void execution_finish(void);
void execution_finish_abruptly(void);

// Before the target installs a seccomp filter. `program` is NULL for strict mode.
void execution_prepare_for_filter(const struct sock_fprog *program);

// Tells the supervisor what has been used so far, without a verdict.
void execution_note_usage(void);
