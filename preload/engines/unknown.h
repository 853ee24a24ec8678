// Fuzzers that run many inputs in one process, and whose boundaries we can't see. Charging them as
// ordinary processes would blame one input for the work of all.
#pragma once

#include <stdbool.h>

// Warns and returns true if this process is one of the fuzzers that can be recognised cheaply at
// start-up.
bool unknown_is_running(void);

// The others take a search of the executable to recognise, so that waits until a verdict is due.
// This is an engine's `confirm`: it warns, stops the execution and returns false if this process is
// one.
bool unknown_confirm(void);
