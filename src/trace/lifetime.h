// What has to be done as a thread or a process begins, runs another program, and ends.
#pragma once

#include "trace/tasks.h"

// For a new task that has stopped before its creator has told us of it. It stays so until then.
void lifetime_hold(pid_t id);

// Each is for the stop of that name: after a fork or a clone, after an exec, and before an exit.
void lifetime_spawn(struct task *creator);
void lifetime_exec(struct task *task);
void lifetime_exit(struct task *task);

// For one that has ended. It is removed.
void lifetime_end(struct task *task);
