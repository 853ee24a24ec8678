// What happens past the budget: one thread reports, and the process dies or goes on by ACTION.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/record.h"
#include "next.h"

// Whether any budget has been broken in this process.
extern HIDDEN _Atomic bool trip_has_happened;

// Returns whether to grant the request after all. `call` is NULL if there is no request.
bool trip_bytes(uint64_t epoch, const char *call, uint64_t request, uint64_t before,
                uint64_t allowed);

// For the timer's signal handler.
void trip_time(uint64_t epoch, uint64_t elapsed_ns, uint64_t allowed_ns);

// In the top process, dies if a child has died of the budget in this execution.
void trip_follow_child(uint64_t epoch);

// By SIGABRT, whatever handlers and masks the target has set.
__attribute__((noreturn)) void trip_die(void);

// For fuzzbudget_require. The program's SIGABRT handler runs, because libFuzzer's saves the input.
__attribute__((noreturn)) void trip_call(const struct record_finding *finding, const char *what,
                                         const char *call, bool interrupted);
