// A report, made in three steps so that a crash while unwinding loses only the stack.
// They are called exclusively (sys/exclusive.h).
#pragma once

#include <stdbool.h>

#include "sys/stack.h"

// `call` is NULL if there is no request to blame.
void report_begin(const struct record_finding *broken, const char *what, const char *call);
void report_capture_stack(bool interrupted);
// Writes it out, unless that has been done.
void report_finish(void);
// Writes its first lines again, if it has libFuzzer's wording. It needs no lock.
void report_repeat_verdict(void);

// If it isn't NULL, it is shown each report that has been written. It may change the stack.
extern HIDDEN void (*report_observer)(const struct record_finding *finding, struct stack *stack);
