// Where the bytes went: stacks of requests for a report, and every request for `probe`.
#pragma once

#include "tracing/tasks.h"

// For a task that is stopped at a request. `total` includes that.
void sites_note_request(const struct task *task, uint64_t size, uint64_t total);
