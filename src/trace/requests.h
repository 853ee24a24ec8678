// Where the bytes went: stacks of requests for a report, and every request for `probe`.
#pragma once

#include "trace/tasks.h"

// For a task that is stopped at a request. `total` includes that.
void requests_note(const struct task *task, uint64_t size, uint64_t total);
