// The engine of LOOP_ONLY. Outside a fork server, it makes a harness leave the traces that it
// leaves under one, so that it can be charged for the same part of its run. That is one execution.
#pragma once

#include "engines/afl/runtime.h"

// Returns false if there is no such part, and the whole run is to be charged.
bool loop_only_start(enum afl_harness harness, char **argv, uint64_t (*input_size)(void));
