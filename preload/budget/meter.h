// The gauge of bytes requested.
//
// A thread spends from a lease, without atomics. When that runs out, the slow path adds what was
// really spent to the shared count, judges it, and grants the next lease. A lease is never more
// than the budget has left, so one thread is exact; and it is never counted before it is spent, so
// several threads are never early. They can be late by METER_LEASE_MAX each.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/budget.h"
#include "sys/attributes.h"

#define METER_LEASE_MAX (64 * UINT64_C(1024))

struct meter_lease {
    size_t credit;
    size_t granted;
    uint64_t epoch;    // in which it was granted; 0 outside an execution
    uint64_t lifetime; // bytes ever requested by this thread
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
bool meter_ask(const char *call, uint64_t size);

static inline bool meter_overdraw(const char *call, size_t size) {
    meter_lease.credit += size;
    return meter_ask(call, size);
}

static inline bool meter_charge(const char *call, size_t size) {
    return meter_spend(size) || meter_overdraw(call, size);
}

// Counts what this thread has spent and takes its lease away.
void meter_settle(void);

// What this thread has requested since it started, in or out of an execution.
static inline uint64_t meter_thread_bytes(void) {
    return budget_add(meter_lease.lifetime,
                      budget_subtract(meter_lease.granted, meter_lease.credit));
}

// Drops this thread's lease without counting it, and grants another. No observer hears of it.
static inline void meter_replace_lease(uint64_t epoch, uint64_t size) {
    meter_lease = (struct meter_lease){(size_t)size, (size_t)size, epoch, meter_thread_bytes()};
}

// Makes threads settle as they exit.
void meter_start(void);

// For an allocator that tells of a request only after granting it, so that ACTION=fail must abort.
void meter_never_refuse(void);

// What the slow path has seen, before it gives any verdict.
struct meter_request {
    const char *call; // NULL if there is no request, only a lease that is handed back
    uint64_t size;
    uint64_t spent;   // by this thread, since it last came here
    uint64_t epoch;   // 0 outside an execution, and then the next two are 0
    uint64_t total;   // the execution's count, with this request
    uint64_t allowed; // the floor until that is spent
};

// An observer returns the most that the thread's next lease may be. For start-up only.
typedef uint64_t meter_observer(const struct meter_request *request);
void meter_add_observer(meter_observer *observer);
