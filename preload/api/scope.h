// The C API's measured calls: what all threads request while one runs, and stopping it in flight.
//
// A call may be left by longjmp or an exception, so its state is in a table and not on its stack,
// and it is stopped only once unwinding has shown that it is still running.
#pragma once

#include <stdint.h>

#include "core/record.h"
#include "sys/next.h"

#define SCOPES_MAX 64

struct scope_limits {
    const char *what;
    uint64_t input_size;
    uint64_t allowed[RESOURCES];
    unsigned stop_factor; // the call is stopped at this many times what is allowed
};

void scope_start(void);

// `limits` is NULL for a call that is only measured.
void scope_run(const struct scope_limits *limits, void (*fn)(void *), void *context,
               uint64_t used[RESOURCES]);

// Reports a call that has ended over its limits, and aborts.
__attribute__((noreturn)) void scope_fail(const struct scope_limits *limits,
                                          const uint64_t used[RESOURCES]);
