// Stacks sampled along the way, for a supervisor.
#include "sampler.h"

#include "aside.h"
#include "core/budget.h"
#include "core/units.h"
#include "meter.h"
#include "supervisor.h"
#include "timer.h"

#define SAMPLES_PER_ALLOWANCE 256
#define BURST_SAMPLES 800
#define BURST_INTERVAL_NS (100 * UNITS_US)
#define MIXER UINT64_C(0x9e3779b97f4a7c15)

LARGE static struct stack ticks[RECORD_SAMPLES_MAX];
static uint64_t tick_count;

static THREAD_LOCAL uint64_t unsampled_bytes;
static THREAD_LOCAL uint64_t lease_count;

static void capture(struct stack *stack, bool interrupted) {
    uint64_t since_ns = timer_read_ns(CLOCK_THREAD_CPUTIME_ID);
    stack_capture(stack, interrupted, STACK_WALK_QUICK);
    timer_leave_out(since_ns);
}

static bool sample_request(const void *bytes) {
    LARGE static struct stack stack;
    LARGE static struct record_stack stored;
    capture(&stack, false);
    supervisor_store_stack(&stored, &stack);
    uint64_t hash = 1;
    for (unsigned i = 0; i < stored.depth; i++)
        hash = ((hash << 7 | hash >> 57) ^ stored.frames[i]) * MIXER | 1;
    for (unsigned i = 0; i < RECORD_SITES_MAX; i++) {
        struct record_site *site = &supervisor_record->sites[i];
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&site->hash, &found, hash))
            site->stack = stored;
        else if (found != hash)
            continue;
        site->bytes = budget_add(site->bytes, *(const uint64_t *)bytes);
        return true;
    }
    return false;
}

uint64_t sampler_note_request(uint64_t spent, uint64_t size, uint64_t allowed) {
    uint64_t interval = allowed / SAMPLES_PER_ALLOWANCE + 1;
    unsampled_bytes = budget_add(unsampled_bytes, size < interval ? spent + size : spent);
    if (supervisor_record->trips[RECORD_BYTES].state != RECORD_FREE || allowed == BUDGET_NONE)
        return METER_LEASE_MAX;
    if (size >= interval) {
        aside_run(sample_request, &size);
    } else if (unsampled_bytes >= interval) {
        aside_run(sample_request, &unsampled_bytes);
        unsampled_bytes = 0;
    }
    // Leases of one size could fall in step with a loop, and always end at the same request.
    return (++lease_count * MIXER >> 32) % budget_min(interval, METER_LEASE_MAX);
}

uint64_t sampler_wait_ns(uint64_t elapsed_ns, uint64_t allowed_ns) {
    return budget_max(budget_subtract(allowed_ns / 2, elapsed_ns),
                      allowed_ns / 2 / RECORD_SAMPLES_MAX);
}

static unsigned count_still(const struct stack *now, const struct stack *before, bool by_state) {
    unsigned still = 0;
    for (unsigned i = now->depth, j = before->depth;
         i-- && j-- && now->frames[i] == before->frames[j] &&
         (!by_state || now->states[i] == before->states[j]);)
        still++;
    return still;
}

static bool sample_tick(const void *unused) {
    (void)unused;
    struct stack *stack = &ticks[tick_count % RECORD_SAMPLES_MAX];
    capture(stack, true);
    stack->still = tick_count
                       ? count_still(stack, &ticks[(tick_count - 1) % RECORD_SAMPLES_MAX], true)
                       : stack->depth;
    tick_count++;
    return true;
}

void sampler_note_tick(uint64_t elapsed_ns, uint64_t allowed_ns) {
    if (elapsed_ns >= allowed_ns / 2)
        aside_run(sample_tick, NULL);
}

void sampler_store_ticks(void) {
    supervisor_record->sample_count = budget_min(tick_count, RECORD_SAMPLES_MAX);
    for (uint64_t i = 0; i < supervisor_record->sample_count; i++)
        supervisor_store_stack(&supervisor_record->samples[i], &ticks[i]);
}

LARGE static struct stack burst_origin;
static int burst_timer;
static _Atomic bool has_burst;

static bool sample_burst(const void *unused) {
    LARGE static struct stack stack;
    static uint32_t pending[RECORD_FRAMES_MAX + 1];
    (void)unused;
    capture(burst_origin.depth ? &stack : &burst_origin, true);
    unsigned shared = count_still(stack.depth ? &stack : &burst_origin, &burst_origin, false);
    pending[shared]++;
    for (unsigned i = 0; i < shared; i++) {
        supervisor_record->burst_returns[i] += pending[i];
        pending[i] = 0;
    }
    return ++supervisor_record->burst_count < BURST_SAMPLES;
}

// One shot at a time, so that a slow unwind can't starve the target.
void sampler_note_burst(void) {
    if (aside_run(sample_burst, NULL))
        timer_arm(burst_timer, BURST_INTERVAL_NS, 0);
}

void sampler_start_burst(void) {
    if (atomic_exchange(&has_burst, true))
        return;
    burst_timer = timer_make_for_thread(RECORD_SIGNAL_BURST);
    sampler_note_burst();
}
