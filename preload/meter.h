// The count of bytes requested in one execution.
//
// A thread spends from a lease, without atomics. When that runs out, the slow path adds what was
// really spent to the shared count, judges it, and grants the next lease. A lease is never more
// than the budget has left, so one thread is exact; and it is never counted before it is spent, so
// several threads are never early. They can be late by METER_LEASE_MAX each.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "next.h"

#define METER_LEASE_MAX (64 * UINT64_C(1024))

struct meter_lease {
    size_t credit;
    size_t granted;
    size_t rounding;       // what grown blocks were given beyond their charge; see hook_malloc.c
    uint64_t epoch;        // in which it was granted; 0 outside an execution
    uint64_t lifetime;     // bytes ever requested by this thread
    uint64_t scope_serial; // when it was granted
};

extern HIDDEN THREAD_LOCAL struct meter_lease meter_lease;

// The fast path: on x86-64 a load, a subtraction and a branch.
// If it returns false, meter_overdraw must follow with the same size.
static inline bool meter_spend(size_t size) {
    bool borrowed;
#if defined(__x86_64__) || defined(__i386__)
    __asm__("sub %2, %0" : "+m"(meter_lease.credit), "=@ccc"(borrowed) : "r"(size));
#else
    borrowed = __builtin_sub_overflow(meter_lease.credit, size, &meter_lease.credit);
#endif
    return __builtin_expect(!borrowed, 1);
}

// The slow path. Past the budget it doesn't return, or sets errno to ENOMEM and returns false.
bool meter_request(const char *call, uint64_t size);

static inline bool meter_overdraw(const char *call, size_t size) {
    meter_lease.credit += size;
    return meter_request(call, size);
}

static inline bool meter_charge(const char *call, size_t size) {
    return meter_spend(size) || meter_overdraw(call, size);
}

// Counts what this thread has spent and takes its lease away.
void meter_settle(void);
// The same, and then trips if the count is over the budget.
void meter_settle_and_judge(void);

// Takes this thread's lease away without counting it.
static inline void meter_forget(void) {
    meter_lease.credit = meter_lease.granted = meter_lease.rounding = 0;
}

// What this thread has requested since it started, in or out of an execution.
uint64_t meter_thread_bytes(void);

// Makes threads settle as they exit.
void meter_start(void);
