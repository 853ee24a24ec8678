// Where a pattern's curve will meet the budget.
#pragma once

#include "grow/curve.h"
#include "grow/pattern.h"

// The least n that should use `share` times its allowance, or of the stack that it has; or 0 if no
// input can be that large.
uint64_t forecast_count(const struct curve *curve, const struct pattern *pattern,
                        const struct settings *settings, enum resource kind, double share);

// False if a run at that n, to twice its allowance, would take too long to wait for.
bool forecast_is_affordable(const struct pattern *pattern, uint64_t count,
                            const struct settings *settings, enum resource kind);
