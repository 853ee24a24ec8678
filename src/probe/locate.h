// Which bytes of an input decide how much is allocated, and how far they can be pushed.
#pragma once

#include "probe/survey.h"

// For a base that is over budget: lowers bytes until it isn't, so that there is room to experiment.
// Returns the site that requested most.
uint32_t locate_tame(struct experiment *experiment);

// Fills experiment->fields, in order of offset.
struct left_out locate_fields(struct experiment *experiment);

// Why a field could be pushed no further.
enum stop {
    STOP_RUNS,    // they were used up
    STOP_FULL,    // it holds no larger value
    STOP_REFUSED, // with a larger value the site requests less, or isn't reached
    STOP_LENGTH,  // the same, where the larger value needs another byte
    STOP_LEVEL,   // with a larger value the site requests the same
    STOP_NARROW,  // a larger value breaks the budget, but wasn't confirmed
    STOP_SWEPT,   // all 256 values were tried
    STOP_FINDING, // it broke the budget
};

// How far one field got by itself.
struct reach {
    struct change change;
    double total; // of the requests of the whole run
    enum stop stop;
};

struct push {
    LIST(struct reach) reaches; // the furthest first
    double total;               // the most that fields got to together
};

// Raises the fields, alone and together, as far as the parser accepts, or the budget. The caller
// frees the list.
struct push locate_push(struct experiment *experiment);
