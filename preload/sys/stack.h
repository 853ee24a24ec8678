// The calling thread's stack, without the library's own frames. Unwinding is done exclusively
// (sys/exclusive.h).
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/sample.h"
#include "core/text.h"
#include "sys/module.h"

// With `interrupted`, it starts at the code that the running signal handler interrupted.
// If unwinding fails, the frames up to there are kept.
void stack_capture(struct stack *stack, bool interrupted, unsigned walk_max);

enum stack_answer { STACK_ABSENT, STACK_PRESENT, STACK_UNKNOWN };

// Whether this function is running, with this frame address. It is unknown if the stack can't be
// unwound that far.
enum stack_answer stack_find_frame(uintptr_t function, uintptr_t frame);

// A module's path, also for the executable.
const char *stack_path_of(const struct module *module);

// Makes the system calls that the first trace would, while they are still allowed.
void stack_warm_up(void);

void stack_add_lines(struct text *text, const struct stack *stack);
void stack_add_recursion(struct text *text, const struct stack *stack);
