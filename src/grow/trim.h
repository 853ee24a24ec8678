// Shortens a pattern for as long as a test still accepts it.
#pragma once

#include "base/shrink.h"
#include "grow/pattern.h"

typedef enum shrink_answer trim_test(void *context, const struct pattern *pattern);

// Returns a new pattern.
struct pattern trim(const struct pattern *pattern, trim_test *test, void *context);
