// The samples of a finding of time, and which of the loops on their stacks are going round.
//
// A tick is one of the samples at even intervals from half the allowance on, which also tell which
// registers and variables have changed. The burst is the many quick samples just after the trip.
#pragma once

#include "run/outcome.h"

#define SAMPLES_SHARE_OF_PLACE 0.25 // what each frame of a place must hold

struct samples {
    LIST(struct burst_stack) stacks; // of ticks and burst alike; their traces are borrowed
    size_t root_level; // of the outermost function whose loop is going round, or SIZE_MAX
};

// Leaves out the samples of other threads, and of other work before or after the slow loop.
struct samples samples_of_usual_work(const struct evidence *evidence);

// All the ticks. It finds no root.
struct samples samples_of_whole_run(const struct evidence *evidence);
