// The budget of time, which each process has to itself.
#pragma once

#include "trace/tasks.h"

void clocks_start(struct process *process);

// Samples and judges a process that is running. Returns how soon it must be looked at again.
uint64_t clocks_look(struct task *leader);

// For a task that is on its way out.
void clocks_judge(struct task *task);

// For a process that has ended, and hasn't been waited for.
void clocks_finish(struct task *leader);
