// Checks the patterns in files, for `grow --check` and `replay`.
#pragma once

#include "defects/gate.h"
#include "grow/growth.h"

// Reads them all before any is run, so that a mistake in one shows at once. It takes over the
// paths.
bool saved_read(result_list *files, growth_list *growths);

// Adds a result for each. With `jobs` above 1, steps are counted side by side.
bool saved_check(const struct target *target, unsigned jobs, const struct gate *gate,
                 growth_list *growths, result_list *results);
void saved_free(growth_list *growths);

// The result for a growth that has been checked and has its paths. It takes over the findings.
struct result saved_result_of(struct growth *growth, const struct target *target);
