// The calling thread's stack, without the library's own frames.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/record.h"
#include "core/text.h"
#include "module.h"

#define STACK_FRAMES_MAX RECORD_FRAMES_MAX
// How many frames to look at, recursive ones included: a few milliseconds' worth, or a full stack.
#define STACK_WALK_QUICK 20000
#define STACK_WALK_ALL 1000000

// Each address lies inside the calling instruction, as addr2line wants it. An address that is on
// the stack more than once is kept once, so that recursion doesn't crowd out its callers.
struct stack {
    unsigned depth;
    unsigned repeats;     // frames left out for that reason
    uint16_t cycle_frame; // as in the record
    uint16_t cycle_end;
    unsigned still;
    uintptr_t frames[STACK_FRAMES_MAX];
    // A hash of the registers that each function keeps across calls. It changes as its loop goes
    // on.
    uintptr_t states[STACK_FRAMES_MAX];
};

// With `interrupted`, it starts at the code that the running signal handler interrupted.
// `stack` is valid all along, in case unwinding crashes.
void stack_capture(struct stack *stack, bool interrupted, unsigned walk_max);

enum stack_answer { STACK_ABSENT, STACK_PRESENT, STACK_UNKNOWN };

// Whether this function is running, with this frame address. It is unknown if the stack can't be
// unwound that far.
enum stack_answer stack_find_frame(uintptr_t function, uintptr_t frame);

// A module's path, also for the executable.
const char *stack_path_of(const struct module *module);

void stack_add_lines(struct text *text, const struct stack *stack);
