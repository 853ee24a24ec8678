// The budget of bytes: what a process takes from the kernel, by the rules of docs/tracing.md.
#pragma once

#include "trace/tasks.h"

// For task->call, before it is made. Returns whether heap_after_call has to see its result.
bool heap_before_call(struct task *task);
void heap_after_call(struct task *task, uint64_t result);

// For a task that has just started a thread with this stack pointer. A thread's stack is free, so
// what it was charged is given back. Returns whether it is a mapping made for that purpose.
bool heap_note_thread(struct task *creator, uint64_t stack_pointer);
