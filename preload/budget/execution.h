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

// The rest of this process is one execution: a new one, or with an epoch one that has begun
// already.
void execution_run_process(uint64_t epoch, const struct execution_usage *earlier);

// Many executions are to come in this process. With the second, what comes first is set-up.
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

// Before any child is made: it must find out which execution it is of, and the input's size.
void execution_prepare_child(void);

// Before an exec: judges what this process has used, and tells it.
struct execution_usage execution_hand_over(void);

// At the process's normal exit, and at _exit.
void execution_finish(void);
void execution_finish_abruptly(void);

// Before the target installs a seccomp filter. `program` is NULL for strict mode.
void execution_prepare_for_filter(const struct sock_fprog *program);

// Tells the supervisor what has been used so far, without a verdict.
void execution_note_usage(void);
