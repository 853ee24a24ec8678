// The malloc family's hooks.
#pragma once

#include <stdbool.h>

// Finds malloc and calloc behind them, which their first use otherwise does: and that may be in a
// budgeted execution, where old versions of dlsym would be charged. False from inside dlsym.
bool hook_malloc_resolve(void);
