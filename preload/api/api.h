// The public header, with its functions exported, and what their definitions share.
#pragma once

#include "sys/attributes.h"

#pragma GCC visibility push(default)
#include "../../include/fuzzbudget.h"
#pragma GCC visibility pop

// Until this is called, every function that counts refuses to. It is NULL in a library that is
// linked without the C API.
HIDDEN __attribute__((weak)) void api_start(void);
