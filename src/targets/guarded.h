// Whether an execution that has ended was really guarded, so that a pass means something.
#pragma once

#include "analysis/outcome.h"
#include "targets/target.h"

// Passes on the library's warnings, each once. If it wasn't guarded, says why and returns false.
bool guarded_check(const struct target *target, const struct record_supervised *shared,
                   const struct outcome *outcome);
