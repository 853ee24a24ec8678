// A gauge measures one resource of core/resources.def from outside. Each is one file in this
// folder, and calls trace/breach.h when the allowance is exceeded.
#pragma once

#include "trace/tasks.h"

// Any of these may be NULL.
struct gauge {
    // For task->call, before it is made. Returns whether after_call has to see its result.
    bool (*before_call)(struct task *task);
    void (*after_call)(struct task *task, uint64_t result);
    // For each task, now and then. Returns how soon it must be called again.
    uint64_t (*look)(struct task *task);
    // For a task that is on its way out, and for a process that has ended but is still there.
    void (*judge)(struct task *task);
    void (*finish)(struct task *leader);
};

#define RESOURCE(name, library_gauge, gauge_name, ...) extern const struct gauge gauge_name;
#include "core/resources.def"

extern const struct gauge *const gauges[RESOURCES];

// From the last to the first, so that depth and output are judged before the time that they take.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_GAUGE(gauge, function)                                                \
    for (const struct gauge *const *gauge = gauges + RESOURCES; gauge-- > gauges;) \
        if ((*gauge)->function)
// NOLINTEND(bugprone-macro-parentheses)

// ---- What single gauges need to be told besides

// For a task that has just started a thread with this stack pointer. A thread's stack is free, so
// what it was charged is given back. Returns whether it is a mapping made for that purpose.
bool heap_note_thread(struct task *creator, uint64_t stack_pointer);

void clocks_start(struct process *process);

// For a task that has just exec'd, and for a new thread.
void depth_start_program(struct task *task, uint64_t stack_pointer);
void depth_start_thread(struct task *task, uint64_t stack_pointer, bool has_own_mapping);
// For a SIGSEGV. Returns whether it was of our making, so that the target must not get it.
bool depth_claims_fault(struct task *task, const siginfo_t *fault, uint64_t stack_pointer);
