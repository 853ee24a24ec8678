// Where a persistent harness is in its loop. The loop function is in the executable, so it can't
// be hooked; but it calls libc between iterations, and leaves traces at either end.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Returns false if the target doesn't export what it takes to follow the loop.
bool loop_start(void);

// Before the loop: leaves a mark that entering it will erase. The coverage map serves any thread,
// but only under a fork server does it stay in one place.
void loop_mark_setup(bool under_fork_server);
bool loop_was_entered(void);

// After the last iteration the runtime points the map at a dummy. So does __AFL_COVERAGE_OFF: in
// a target that can use that, the loop only `may` have been left.
bool loop_was_left(void);
bool loop_may_be_left(void);

// Tells whether the loop has gone round since loop_mark_iteration, seen by the hooks or not.
void loop_mark_iteration(void);
bool loop_went_round(void);

// Whether a call that returns to `caller` is the loop's; or one on `word`, for a futex.
bool loop_is_caller(uintptr_t caller);
bool loop_is_futex(uintptr_t caller, uintptr_t word);
