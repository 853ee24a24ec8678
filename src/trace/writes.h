// The budget of bytes written, by the kernel's count for each thread.
#pragma once

#include "trace/tasks.h"

#define WRITES_LOOK_NS (2 * UNITS_MS)

// Adds what the task has written since the last look, and judges the sum.
void writes_look(struct task *task, uint32_t notes);
