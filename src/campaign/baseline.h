// Compares defects with those of an earlier failures.json.
#pragma once

#include "base/json.h"
#include "defects/signature.h"

// `is_seen` has a place for each entry of the baseline. `defects` and `is_excused` have one for
// each of the failures. Both results start out false.
void baseline_match(const json_t *baseline, bool *is_seen, const json_t *failures,
                    const struct signature *const *defects, bool *is_excused);
