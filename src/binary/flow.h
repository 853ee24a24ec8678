// Where a function's values come from, by its machine code. It tells a wrapper of malloc, whose
// caller chooses the size, from the function that reads the size from the input.
#pragma once

#include "binary/code.h"

// A set of a function's first six arguments has a bit for each.
#define FLOW_ARGUMENT(number) (1U << ((number)-1))
#define FLOW_ARGUMENTS 0x3fU
#define FLOW_FOREIGN 0x40U // loaded from memory, or returned by a call

// What becomes of a call's result. One that is left in its register may or may not be returned.
enum flow_use { FLOW_DROPPED, FLOW_READ, FLOW_LEFT };

struct flow {
    bool is_known;       // false where the code isn't decoded
    uint8_t sources[6];  // for each argument of the call, the caller's own that it is made of
    uint8_t used;        // the caller's own arguments that it reads at all
    bool returns_result; // the caller returns what the call did, or something made of it
    enum flow_use use;
};

// Of the call that a frame is in. Each is worked out once.
const struct flow *flow_of(const struct symbol *frame);

// The arguments that a small function reads; 0 for a large one.
uint8_t flow_arguments_used(const struct code *code);
