// The meter's slow path: from a thread's lease to the shared count, and the verdict on it.
#include "budget/meter.h"

#include <errno.h>
#include <pthread.h>

#include "budget/gauge.h"
#include "process/config.h"
#include "process/engine.h"
#include "process/limits.h"
#include "process/shared_record.h"
#include "process/state.h"
#include "report/death.h"
#include "report/trip.h"

#define OBSERVERS_MAX 4
// glibc keeps the values of this many keys in the thread itself. For later ones it allocates.
#define KEYS_WITHOUT_ALLOCATION 32

THREAD_LOCAL struct meter_lease meter_lease;

static pthread_key_t exit_key;
static bool have_exit_key;
static bool can_refuse = true;
static meter_observer *observers[OBSERVERS_MAX + 1];

static void settle_at_thread_exit(void *unused) {
    (void)unused;
    meter_settle();
}

void meter_start(void) {
    have_exit_key = pthread_key_create(&exit_key, settle_at_thread_exit) == 0 &&
                    exit_key < KEYS_WITHOUT_ALLOCATION;
}

void meter_never_refuse(void) {
    can_refuse = false;
}

void meter_add_observer(meter_observer *observer) {
    meter_observer **slot = observers;
    while (*slot)
        slot++;
    *slot = observer;
}

// Returns what was spent of the lease.
static uint64_t close_lease(void) {
    struct meter_lease *lease = &meter_lease;
    // The subtraction saturates. If a signal handler allocates between a failed meter_spend and its
    // meter_overdraw, the credit has wrapped round and is more than was granted.
    uint64_t spent = budget_subtract(lease->granted, lease->credit);
    lease->credit = lease->granted = 0;
    lease->lifetime = budget_add(lease->lifetime, spent);
    return spent;
}

// A lease is at most an eighth of what its thread has requested so far. What is spent from a lease
// isn't counted yet, so full leases would let many new threads go far past the budget unseen.
static void grant_lease(uint64_t epoch, uint64_t most) {
    struct meter_lease *lease = &meter_lease;
    lease->epoch = epoch;
    lease->credit = lease->granted =
        (size_t)budget_min(budget_min(most, METER_LEASE_MAX), lease->lifetime / 8);
}

// Adds `spent`, and `wanted` too if it fits. Returns the count without `wanted`, and sets
// `allowed`. If the execution has ended meanwhile, it adds nothing and allows everything.
static inline uint64_t count(uint64_t epoch, uint64_t spent, uint64_t wanted, uint64_t *allowed) {
    _Atomic uint64_t *bytes = &shared_record->sums[RESOURCE_BYTES];
    uint64_t word = atomic_load_explicit(bytes, memory_order_relaxed);
    for (;;) {
        if (!record_is_of(word, epoch)) {
            *allowed = BUDGET_NONE;
            return 0;
        }
        uint64_t before = budget_add(record_value(word), spent);
        uint64_t total = budget_add(before, wanted);
        *allowed = limits_bound(epoch, RESOURCE_BYTES, total);
        uint64_t counted = record_tag(epoch, total <= *allowed ? total : before);
        if (counted == word || atomic_compare_exchange_weak(bytes, &word, counted))
            return before;
    }
}

// Returns whether to grant the request after all.
static bool trip(const struct meter_request *request, uint64_t before) {
    return !trip_judge(&(struct trip){.epoch = request->epoch,
                                      .kind = RESOURCE_BYTES,
                                      .used = request->total,
                                      .allowed = request->allowed,
                                      .call = request->call,
                                      .request = request->size,
                                      .before = before,
                                      .can_be_refused = can_refuse}) ||
           config->action != SETTINGS_FAIL || !can_refuse;
}

// `call` is NULL when there is no request, only a sum to count or to judge.
static bool request(const char *call, uint64_t size, bool is_judged) {
    struct meter_request seen = {.call = call, .size = size, .spent = close_lease()};
    engine_catch_up();
    uint64_t epoch = seen.epoch = state_epoch();
    uint64_t before = 0;
    if (epoch) {
        before = count(epoch, meter_lease.epoch == epoch ? seen.spent : 0, size, &seen.allowed);
        seen.total = budget_add(before, size);
    }
    uint64_t most = METER_LEASE_MAX;
    for (meter_observer **observer = observers; *observer; observer++)
        most = budget_min(most, (*observer)(&seen));
    if (!epoch) {
        // With no lease, the first request of an execution is sure to come here.
        grant_lease(0, state_is_near() || engine.must_see_requests ? 0 : most);
    } else if (seen.total <= seen.allowed) {
        grant_lease(epoch, budget_min(seen.allowed - seen.total, most));
    } else if (is_judged) {
        if (!trip(&seen, before))
            return false;
        count(epoch, size, 0, &seen.allowed);
        grant_lease(epoch, most);
    }
    return true;
}

bool meter_ask(const char *call, uint64_t size) {
    int saved_errno = errno;
    if (death_is_due)
        death_at_request();
    if (!meter_lease.lifetime && have_exit_key)
        pthread_setspecific(exit_key, &meter_lease);
    meter_lease.lifetime = budget_add(meter_lease.lifetime, size);
    bool granted = request(call, size, true);
    errno = granted ? saved_errno : ENOMEM;
    return granted;
}

static void settle(bool is_judged) {
    int saved_errno = errno;
    request(NULL, 0, is_judged);
    meter_lease.credit = meter_lease.granted = 0;
    errno = saved_errno;
}

void meter_settle(void) {
    if (meter_lease.credit != meter_lease.granted)
        settle(false);
    meter_lease.credit = meter_lease.granted = 0;
}

// Takes this thread's lease away without counting it.
static void forget(void) {
    close_lease();
}

static void begin(uint64_t epoch, enum gauge_beginning how, uint64_t earlier) {
    (void)how;
    forget();
    if (earlier)
        count(epoch, earlier, 0, &(uint64_t){0});
}

static void judge(uint64_t epoch) {
    (void)epoch;
    settle(true);
}

static uint64_t used(uint64_t epoch) {
    (void)epoch;
    return record_value(shared_record->sums[RESOURCE_BYTES]);
}

const struct gauge meter_gauge = {.begin = begin,
                                  .judge = judge,
                                  .used = used,
                                  .prepare_loop = meter_settle,
                                  .before_fork = meter_settle,
                                  .enter_child = forget};
