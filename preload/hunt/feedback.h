// FEEDBACK: slots after the end of AFL++'s map that say how much of the budget an input used, so
// that the fuzzer keeps inputs which use more.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// With `has_own_server`, it has the target's own fork server announce a larger map.
void feedback_start(bool has_own_server);

// Puts the slots after a map of this size, if they are wanted and fit. Returns the size to
// announce.
uint32_t feedback_enlarge(uint32_t map_size);
