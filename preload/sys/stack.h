// The calling thread's stack, without the library's own frames. Unwinding is done exclusively
// (sys/exclusive.h).
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/record.h"
#include "core/text.h"
#include "sys/module.h"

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
    uint16_t still;
    uint16_t changed_registers;
    uint64_t changed_locals;
    struct record_recursion recursion;
    uintptr_t interrupted_pointer; // of the outermost frame that a signal interrupted, or 0
    uintptr_t frames[STACK_FRAMES_MAX];
    // Hashes that change as a function's loop goes on: of the registers that it keeps across calls,
    // and of its first variables on the stack, where unoptimised code has its counters.
    uintptr_t states[STACK_FRAMES_MAX];
    uintptr_t locals[STACK_FRAMES_MAX];
    uintptr_t scratch[RECORD_SCRATCH_COUNT]; // registers of the frame that a signal interrupted
};

void stack_clear(struct stack *stack);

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
