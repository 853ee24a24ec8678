// The engine of libFuzzer: each call of the harness is an execution.
#pragma once

#include <stdbool.h>

// Whether the executable has a libFuzzer whose calls we will see.
bool libfuzzer_is_linked(void);
// If it has, this keeps its set-up from being charged. One in a library takes over by itself, when
// it starts. `is_top` is as for calls_start.
void libfuzzer_start(bool is_top);
