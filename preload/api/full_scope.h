// A measured call whose bytes written and stack depth are wanted too. They are known once it ends.
#pragma once

#include "api/scope.h"

// As scope_run. `wanted` has a bit for each of the two resources that is to be measured.
void full_scope_run(unsigned wanted, const struct scope_limits *limits, void (*fn)(void *),
                    void *context, uint64_t used[RESOURCES]);
