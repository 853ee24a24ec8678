// Which bytes of an input decide how much is allocated, and how far they can be pushed.
#pragma once

#include "fields/lab.h"

// For a base that is over budget: lowers bytes until it isn't, so that there is room to experiment.
// Returns the site that requested most.
uint32_t search_tame(struct lab *lab);

// Fills lab->fields, in order of offset. Returns the offset at which the scan ran out of runs, or
// the input's size.
size_t search_fields(struct lab *lab);

// Raises the fields, alone and together, as far as the parser accepts, or the budget.
void search_push(struct lab *lab);
