// Shortens a pattern for as long as a test still accepts it.
#pragma once

#include "analysis/shrink.h"
#include "patterns/pattern.h"

typedef enum shrink_answer trim_test(void *context, const struct pattern *pattern);

// Returns a new pattern.
struct pattern trim(const struct pattern *pattern, trim_test *test, void *context);
