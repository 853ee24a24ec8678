// The calling thread's stack, without the library's own frames.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/text.h"

#define STACK_FRAMES_MAX 64

// Each address lies inside the calling instruction, as addr2line wants it. An address that is on
// the stack more than once is kept once, so that recursion doesn't crowd out its callers.
struct stack {
    unsigned depth;
    unsigned repeats; // frames left out for that reason
    uintptr_t frames[STACK_FRAMES_MAX];
};

// With `interrupted`, it starts at the code that the running signal handler interrupted.
// `stack` is valid all along, in case unwinding crashes.
void stack_capture(struct stack *stack, bool interrupted);

void stack_add_lines(struct text *text, const struct stack *stack);
