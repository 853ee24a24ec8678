#include "budget/meter.h"

#include <errno.h>
#include <pthread.h>

#include "budget/gauge.h"
#include "private_record.h"
#include "process/config.h"
#include "process/limits.h"
#include "process/state.h"
#include "report/death.h"
#include "report/trip.h"
#include "unit.h"

enum { THREADS = 4 };

static const struct settings refusing = {.action = SETTINGS_FAIL};
const struct settings *const config = &refusing;

static uint64_t allowance;
static _Atomic unsigned trips;
static _Atomic uint64_t used_at_trip;
static _Atomic uint64_t granted;

uint64_t limits_bound(uint64_t epoch, enum resource kind, uint64_t used) {
    (void)epoch, (void)kind, (void)used;
    return allowance;
}

_Atomic bool death_is_due;

void death_at_request(void) {
    fail_msg("no death is due");
}

bool trip_judge(const struct trip *trip) {
    trips++;
    used_at_trip = trip->used;
    return true;
}

static void begin(uint64_t allowed, uint64_t earlier) {
    allowance = allowed;
    trips = 0;
    granted = 0;
    state_step(EVENT_BEGIN);
    meter_gauge.begin(state_epoch(), GAUGE_ITERATION, earlier);
}

static uint64_t conclude(void) {
    meter_gauge.judge(state_epoch());
    return meter_gauge.used(state_epoch());
}

TEST(one_thread_is_exact) {
    for (int round = 0; round < 300; round++) {
        begin(random_bits() % (4 << 20), 0);
        size_t size;
        while (size = random_number() % 100000, meter_charge("malloc", size))
            granted += size;
        assert_int_equal(errno, ENOMEM);
        assert_int_equal(used_at_trip, granted + size);
        assert_true(granted <= allowance && granted + size > allowance);
        assert_true(meter_charge("malloc", allowance - granted));
        assert_int_equal(conclude(), allowance);
        assert_int_equal(trips, 1);
    }
}

TEST(the_largest_request_does_not_wrap) {
    begin(1000, 0);
    assert_true(meter_charge("malloc", 10));
    assert_false(meter_charge("malloc", SIZE_MAX));
    assert_int_equal(conclude(), 10);
}

TEST(nothing_is_carried_into_an_execution_but_an_earlier_programs_bytes) {
    begin(BUDGET_MIB, 0);
    assert_true(meter_charge("malloc", 1000));
    assert_true(meter_charge("malloc", 10)); // from the lease
    state_step(EVENT_END);
    assert_true(meter_charge("malloc", 1 << 30));
    begin(100, 60);
    assert_true(meter_charge("malloc", 40));
    assert_false(meter_charge("malloc", 1));
}

static void *request_until_refused(void *most) {
    for (uintptr_t done = 0; done < (uintptr_t)most && meter_charge("malloc", 100); done += 100)
        granted += 100;
    return NULL;
}

static void run_threads(uintptr_t most_each) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, request_until_refused, (void *)most_each);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

TEST(threads_are_never_early_and_late_by_a_lease_each_at_most) {
    meter_start();
    begin(THREADS * UINT64_C(5000000), 0);
    run_threads(5000000);
    assert_int_equal(conclude(), allowance);
    assert_int_equal(trips, 0);

    begin(20000000, 0);
    run_threads(UINTPTR_MAX);
    assert_in_range(granted, allowance, allowance + THREADS * METER_LEASE_MAX);
    assert_int_equal(conclude(), granted);
}

RUN(T(one_thread_is_exact), T(the_largest_request_does_not_wrap),
    T(nothing_is_carried_into_an_execution_but_an_earlier_programs_bytes),
    T(threads_are_never_early_and_late_by_a_lease_each_at_most))
