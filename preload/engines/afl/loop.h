// Follows a persistent harness round its loop. The loop function is in the executable, so it can't
// be hooked; but it calls libc between iterations, and leaves traces at either end. docs/fuzzers.md
// lists them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sys/module.h"

// Returns false if the target lacks the symbols that following the loop needs. Call it before the
// other functions here.
bool loop_can_be_followed(void);
// The start of the first iteration is usually noticed only at its first request or tick, which is
// too late for bytes written and for depth. If either of those is limited, this makes us notice the
// start as soon as `function`, which is the runtime's, returns.
void loop_notice_start_after(struct module_span function, const char *name);
// If it is set, it is called at that moment.
extern void (*loop_start_observer)(void);

void loop_warn_of_unseen_boundaries(const char *cause);

// Before the loop: adds what follows it to the engine, and awaits the first iteration.
// If `after_iteration` isn't NULL, it is called as each ends.
void loop_follow(bool under_fork_server, void (*after_iteration)(void));

// Whether a call that returns to `caller` is the loop's; or one on `word`, for a futex.
bool loop_is_caller(uintptr_t caller);
bool loop_is_futex(uintptr_t caller, uintptr_t word);

// The hooks call these around such a call. loop_end_iteration and loop_cancel_iteration return
// false if this process isn't the one in the loop.
bool loop_end_iteration(_Atomic uint32_t *futex); // NULL if the call has none
bool loop_cancel_iteration(void);
void loop_begin_iteration(void);
