// Counts requests through a sanitizer's allocation hooks, where its malloc comes before ours.
#pragma once

#include <stdbool.h>

// Returns false if there are none.
bool hook_sanitizer_start(void);
