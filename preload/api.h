// The public header, with its functions exported, and what their definitions share.
#pragma once

#pragma GCC visibility push(default)
#include "../include/fuzzbudget.h"
#pragma GCC visibility pop

// Until this is called, every function that counts refuses to.
void api_start(void);
