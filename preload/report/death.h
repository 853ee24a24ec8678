// How a process ends after a fatal verdict.
//
// As a rule it dies by SIGABRT at once, whatever handler the target has. But libFuzzer saves the
// input in its own handler, so there the death is handed over to that. The handler allocates, and
// would deadlock if a signal had brought the verdict into the middle of a malloc. Such a death
// waits for the thread's next request, or until the thread is seen to be outside the allocator.
#pragma once

#include <stdbool.h>

#include "sys/attributes.h"

// From here on the process will die, whatever goes wrong with the report.
void death_seal(void);

// After the report, with the exclusive lock still held. It returns if the death is to be handed
// over, and death_proceed must then follow without the lock.
void death_begin(void);
// It returns if the death has to wait, or if none is due.
void death_proceed(bool is_in_handler);

// Takes the calling thread's lease away, so that its next request comes to death_at_request.
extern HIDDEN void (*death_revoke_lease)(void);

extern HIDDEN _Atomic bool death_is_due;
// While it is due, these are called for a request, at the end of an execution, and as the process
// is about to exit.
void death_at_request(void);
__attribute__((noreturn)) void death_at_end(void);
void death_at_exit(void);
