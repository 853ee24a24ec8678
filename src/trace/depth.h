// The budget of stack depth. Unless that is on, these do nothing.
#pragma once

#include <signal.h>

#include "trace/tasks.h"

// For a task that has just exec'd, and for a new thread.
void depth_start_program(struct task *task, uint64_t stack_pointer);
void depth_start_thread(struct task *task, uint64_t stack_pointer, bool has_own_mapping);

// For task->call, before it is made. Returns whether depth_after_call has to follow it.
bool depth_before_call(struct task *task);
void depth_after_call(struct task *task);

// For a SIGSEGV. Returns whether it was of our making, so that the target must not get it.
bool depth_claims_fault(struct task *task, const siginfo_t *fault, uint64_t stack_pointer);

// Measures how deep it has ever been, and judges that.
void depth_judge(struct task *task);
