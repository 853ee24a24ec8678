// The samples of a finding of time, and which of the loops on their stacks are going round.
//
// A tick is one of the sixteen samples before the time ran out, which also tell which registers
// and variables have changed. The burst is the many quick samples after that.
#pragma once

#include "run/outcome.h"

struct samples {
    LIST(struct burst_stack) stacks; // of ticks and burst alike; their traces are borrowed
    size_t root_level; // of the outermost function whose loop is going round, or SIZE_MAX
};

// Leaves out the samples of other threads, and of other work before or after the slow loop.
struct samples samples_of(const struct evidence *evidence);
