// A report, made in three steps so that a crash while unwinding loses only the stack.
// They are called aside (aside.h).
#pragma once

#include "core/record.h"

// For time, `before` is the time taken and there is no call or request.
void report_begin(uint64_t epoch, enum record_kind kind, const char *call, uint64_t request,
                  uint64_t before, uint64_t allowed);
void report_capture_stack(void);
// Writes it out, unless that has been done.
void report_finish(void);
