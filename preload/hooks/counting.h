// Makes sure that the target's requests really come through our hooks.
#pragma once

#include <stdbool.h>

// Finds the allocator and makes its requests countable. Returns false if they aren't.
bool counting_start(void);

// Whether a real request moves the count. Under valgrind, for one, it doesn't.
bool counting_passes_test(void);
