// A shortcut through execution.c.
#include "budget/quick.h"

#include "budget/meter.h"
#include "process/config.h"
#include "process/input.h"
#include "process/limits.h"
#include "process/shared_record.h"
#include "process/state.h"
#include "process/stopwatch.h"
#include "process/supervisor.h"
#include "report/death.h"
#include "sys/exclusive.h"

#define ITERATIONS_PER_LOOK 16 // at the coarse clock

static bool is_allowed;
static uint64_t floor_bytes;
static uint64_t floor_ns;

void quick_consider(void) {
    floor_bytes = limits_floor(RESOURCE_BYTES);
    floor_ns = limits_floor(RESOURCE_TIME);
    is_allowed = !(limits_are_on & ~(1U << RESOURCE_BYTES | 1U << RESOURCE_TIME)) &&
                 !supervisor_record && !config->verbose && !config->feedback &&
                 !shared_record->timer_is_lost;
    if (is_allowed)
        stopwatch_forget_beginning();
}

bool quick_begin(uint64_t input_size) {
    uint64_t epoch = is_allowed ? state_next() : 0;
    if (!epoch)
        return false;
    input_give_size(epoch, input_size);
    meter_replace_lease(epoch, budget_min(floor_bytes, METER_LEASE_MAX));
    return true;
}

// As in timer.c, a long time without a tick may mean that its signal is lost.
static bool may_have_lost_ticks(uint64_t epoch) {
    return epoch % ITERATIONS_PER_LOOK == 0 && stopwatch_unread_ns() > floor_ns / 2;
}

bool quick_end(void) {
    uint64_t epoch = is_allowed ? state_epoch() : 0;
    uint64_t counted = record_value(shared_record->sums[RESOURCE_BYTES]);
    if (!epoch || counted + (meter_lease.granted - meter_lease.credit) > floor_bytes ||
        shared_record->fatal_epoch == epoch || stopwatch_is_started(epoch) ||
        may_have_lost_ticks(epoch))
        return false;
    state_step(EVENT_END);
    exclusive_wait();
    if (death_is_due)
        death_at_end();
    // A lease of no execution lets the fuzzer's own requests between two iterations take the fast
    // path too.
    meter_replace_lease(0, METER_LEASE_MAX);
    return true;
}
