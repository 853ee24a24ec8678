// Tells a program whose start-up alone breaks the budget from an input that does.
#pragma once

#include "run/outcome.h"
#include "run/target.h"

// For a resource that an input has broken the budget of. If the target breaks it before it reads
// any input, this returns the advice to give, interned; and otherwise NULL. `input` is a file with
// the name that inputs have.
const char *startup_excess(struct target *target, const char *input, enum resource kind);

// The same for a run that can't be repeated. It knows only the start-up of some runtimes, by their
// frames, so the outcome's symbols must have been resolved.
const char *startup_excess_in(const struct target *target, const struct outcome *outcome);
