// What happens past a budget.
#pragma once

#include "trace/tasks.h"

// `finding` needs its kind and what was used, and may have notes and a request. The first for each
// budget is reported with the task's stack. Unless the execution is to go on, it is then killed.
void breach_give(struct task *task, struct record_finding finding);

// The same, if that much is over the budget.
void breach_judge(struct task *task, enum resource kind, uint64_t used, uint32_t notes);

bool breach_is_given(enum resource kind);

// For a task that is stopped: stores where it is, as a crash by this signal or with 0 as a hang.
void breach_note_crash(struct task *task, int number);

void breach_note_resident_peak(const struct task *task);
