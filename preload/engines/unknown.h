// Fuzzers that run many inputs in one process, and whose boundaries we can't see. Charging them as
// ordinary processes would blame one input for the work of all.
#pragma once

#include <stdbool.h>

// For those that show at start-up: warns and returns true if this process is one.
bool unknown_is_running(void);

// For the others, which take a search to recognise. It is an engine's `confirm`: it warns, stops
// the execution and returns false if this process is one.
bool unknown_confirm(void);
