// The meter's slow path: from a thread's lease to the shared count, and the verdict on it.
#include "meter.h"

#include <errno.h>
#include <pthread.h>

#include "config.h"
#include "core/budget.h"
#include "execution.h"
#include "hunt/feedback.h"
#include "hunt/sites.h"
#include "input.h"
#include "sampler.h"
#include "scope.h"
#include "supervisor.h"
#include "tree.h"
#include "trip.h"

// glibc keeps the values of this many keys in the thread itself. For later ones it allocates.
#define KEYS_WITHOUT_ALLOCATION 32

THREAD_LOCAL struct meter_lease meter_lease;

static pthread_key_t exit_key;
static bool have_exit_key;

static void settle_at_thread_exit(void *unused) {
    (void)unused;
    meter_settle();
}

void meter_start(void) {
    have_exit_key = pthread_key_create(&exit_key, settle_at_thread_exit) == 0 &&
                    exit_key < KEYS_WITHOUT_ALLOCATION;
}

// Returns what was spent of the lease.
static uint64_t close_lease(void) {
    struct meter_lease *lease = &meter_lease;
    // More credit than was granted means that a signal handler allocated during an overdraft.
    uint64_t spent = budget_subtract(lease->granted, lease->credit);
    lease->credit = lease->granted = 0;
    lease->lifetime = budget_add(lease->lifetime, spent);
    return spent;
}

// The lease grows with the thread's past, so many young threads can't hide much between them.
static void grant_lease(uint64_t epoch, uint64_t most) {
    struct meter_lease *lease = &meter_lease;
    lease->epoch = epoch;
    lease->scope_serial = scope_serial;
    lease->credit = lease->granted =
        (size_t)budget_min(budget_min(most, METER_LEASE_MAX), lease->lifetime / 8);
}

// Finding the input's size may take a system call, so that waits until the floor is spent.
static uint64_t allowance_for(uint64_t epoch, uint64_t total) {
    uint64_t floor = budget_min(config.bytes, config.bytes_max);
    return total <= floor ? floor : settings_allowed_bytes(&config, input_size(epoch));
}

// Adds `spent`, and `wanted` too if it fits. Returns the count without `wanted`, and sets
// `allowed`. If the execution has ended meanwhile, it adds nothing and allows everything.
static inline uint64_t count(uint64_t epoch, uint64_t spent, uint64_t wanted, uint64_t *allowed) {
    _Atomic uint64_t *bytes = &tree_record->bytes;
    uint64_t word = atomic_load_explicit(bytes, memory_order_relaxed);
    for (;;) {
        if (!record_is_of(word, epoch)) {
            *allowed = BUDGET_NONE;
            return 0;
        }
        uint64_t before = budget_add(record_value(word), spent);
        uint64_t total = budget_add(before, wanted);
        *allowed = allowance_for(epoch, total);
        uint64_t counted = record_tag(epoch, total <= *allowed ? total : before);
        if (counted == word || atomic_compare_exchange_weak(bytes, &word, counted))
            return before;
    }
}

// `call` is NULL when there is no request, only a sum to judge.
static bool request(const char *call, uint64_t size, bool judge) {
    uint64_t spent = close_lease();
    uint64_t most = scope_open_bits ? scope_count(call, spent, size) : METER_LEASE_MAX;
    uint64_t epoch = execution_poll();
    if (!epoch) {
        // With no lease, the first request of an execution is sure to come here.
        grant_lease(0, execution_is_near() ? 0 : most);
        return true;
    }
    uint64_t allowed;
    uint64_t before = count(epoch, meter_lease.epoch == epoch ? spent : 0, size, &allowed);
    uint64_t total = budget_add(before, size);
    if (sites_are_watched && call)
        most = budget_min(most, sites_note(epoch, size));
    else if (supervisor_record && call)
        most = budget_min(most, sampler_note_request(spent, size, allowed));
    if (total <= allowed) {
        if (config.feedback)
            most = budget_min(
                most, feedback_note(total, settings_allowed_bytes(&config, input_size(epoch))));
        grant_lease(epoch, budget_min(allowed - total, most));
        return true;
    }
    if (!judge)
        return true;
    if (!trip_bytes(epoch, call, size, before, allowed))
        return false;
    count(epoch, size, 0, &allowed);
    grant_lease(epoch, most);
    return true;
}

bool meter_request(const char *call, uint64_t size) {
    int saved_errno = errno;
    if (!meter_lease.lifetime && have_exit_key)
        pthread_setspecific(exit_key, &meter_lease);
    meter_lease.lifetime = budget_add(meter_lease.lifetime, size);
    bool granted = request(call, size, true);
    errno = granted ? saved_errno : ENOMEM;
    return granted;
}

static void settle(bool judge) {
    int saved_errno = errno;
    request(NULL, 0, judge);
    meter_lease.credit = meter_lease.granted = 0;
    errno = saved_errno;
}

void meter_settle(void) {
    if (meter_lease.credit != meter_lease.granted)
        settle(false);
    meter_lease.credit = meter_lease.granted = 0;
}

void meter_settle_and_judge(void) {
    settle(true);
}

uint64_t meter_thread_bytes(void) {
    return budget_add(meter_lease.lifetime,
                      budget_subtract(meter_lease.granted, meter_lease.credit));
}
