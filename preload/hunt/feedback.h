// FEEDBACK: slots after the end of AFL++'s map that say how much of the budget an input used, so
// that the fuzzer keeps inputs which use more.
#pragma once

#include <stdint.h>

// Has the target's own fork server announce a larger map.
void feedback_hook_handshake(void);

// Puts the slots after a map of this size, if they are wanted and fit. Returns the size to
// announce.
uint32_t feedback_enlarge(uint32_t map_size);

// At the fork server's fork: warns if the slots have no place by now.
void feedback_check(void);

// For the meter's slow path. Returns the most that the next lease may be, so that no level is
// passed unseen.
uint64_t feedback_note(uint64_t used_bytes, uint64_t allowed_bytes);
