// A stack as an unwinder builds it, and what a series of them adds to the record. The library and
// the tracer unwind in different ways, and share all the rest.
#pragma once

#include "core/record.h"

#define SAMPLE_REQUESTS_PER_ALLOWANCE 256
#define SAMPLE_BURST_INTERVAL_NS (100 * UNITS_US)

#define STACK_FRAMES_MAX RECORD_FRAMES_MAX
// How many frames to look at, recursive ones included: a few milliseconds' worth, or a full stack.
#define STACK_WALK_QUICK 20000
#define STACK_WALK_ALL 1000000
#define STACK_LOCALS_MAX 16 // words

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
    unsigned counts[STACK_FRAMES_MAX]; // how often each was left out
    // Hashes that change as a function's loop goes on: of the registers that it keeps across calls,
    // and of its first variables on the stack, where unoptimised code has its counters.
    uintptr_t states[STACK_FRAMES_MAX];
    uintptr_t locals[STACK_FRAMES_MAX];
    uintptr_t scratch[RECORD_SCRATCH_COUNT]; // registers of the frame that a signal interrupted
};

void sample_clear(struct stack *stack);
// Adds a frame, from the inside out. Returns false if it was only counted, as a repeat.
bool sample_add_frame(struct stack *stack, uintptr_t address);
// For after the last frame.
void sample_find_recursion(struct stack *stack);

static inline uintptr_t sample_mix(uintptr_t hash, uintptr_t word) {
    return hash * 1000003 + word;
}

// Copies all but the frames, which the caller makes relative to their modules.
void sample_store_shape(struct record_stack *stored, const struct stack *stack);

// Counts `bytes` for the site of a request of this size. Returns false if the table is full.
bool sample_add_site(struct record_supervised *record, const struct record_stack *stack,
                     const char *call, uint64_t size, uint64_t bytes);

// How long until the next sample of time is wanted. Sampling starts at half the allowance, so that
// a harmless input is never unwound.
uint64_t sample_wait_ns(uint64_t elapsed_ns, uint64_t allowed_ns);
// For an execution that goes on past its time: where the next sample goes, or NULL if none is due.
struct record_stack *sample_claim_late(struct record_supervised *record, uint64_t elapsed_ns,
                                       uint64_t allowed_ns);
// Notes in `now` how it differs from the sample before it.
void sample_compare(struct stack *now, const struct stack *before);

// With only sixteen samples, a loop that spends 95% of its time in a callee looks the same as a
// slow loop inside that callee. So an execution that may go on past its time is sampled many more
// times, in a burst. This struct starts out zeroed.
struct sample_burst {
    struct stack origin; // the first sample
    uint32_t pending[RECORD_FRAMES_MAX + 1];
};

// For a stack that has been stored as the burst's next. Returns whether there is room for more.
bool sample_count_in_burst(struct record_supervised *record, struct sample_burst *burst,
                           const struct stack *stack);
