// Whether an execution that has ended was really guarded, so that a pass means something.
#pragma once

#include "run/channel.h"
#include "run/target.h"

// Passes on the library's warnings, each once. If it wasn't guarded, says why and returns false.
// A pass that is allowed all the same is marked as incomplete.
bool guarded_check(const struct target *target, const struct record_supervised *shared,
                   const struct ending *ending, struct outcome *outcome);
