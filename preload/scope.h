// The C API's measured calls: what all threads request while one runs, and stopping it in flight.
//
// A call may be left by longjmp or an exception, so its state is in a table and not on its stack,
// and it is stopped only once unwinding has shown that it is still running.
#pragma once

#include <stdint.h>

#include "core/record.h"
#include "next.h"

#define SCOPES_MAX 64

struct scope_limits {
    const char *what;
    uint64_t input_size;
    uint64_t allowed[RECORD_KINDS];
    unsigned stop_factor; // the call is stopped at this many times what is allowed
};

// A bit for each open scope, and how many have ever been opened.
extern HIDDEN _Atomic uint64_t scope_open_bits;
extern HIDDEN _Atomic uint64_t scope_serial;

void scope_start(void);

// `limits` is NULL for a call that is only measured.
void scope_run(const struct scope_limits *limits, void (*fn)(void *), void *context,
               uint64_t used[RECORD_KINDS]);

// For the meter's slow path. Returns the most that the next lease may be.
uint64_t scope_count(const char *call, uint64_t spent, uint64_t size);

// For the handler of RECORD_SIGNAL_SCOPE.
void scope_tick(void);

// Reports a call that has ended over its limits, and aborts.
__attribute__((noreturn)) void scope_fail(const struct scope_limits *limits,
                                          const uint64_t used[RECORD_KINDS]);
