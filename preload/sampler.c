// Stacks sampled along the way, for a supervisor.
#include "sampler.h"

#include "aside.h"
#include "core/budget.h"
#include "meter.h"
#include "supervisor.h"
#include "timer.h"

#define SAMPLES_PER_ALLOWANCE 256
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
    static struct stack stack;
    static struct record_stack stored;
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

static unsigned count_still(const struct stack *now, const struct stack *before) {
    unsigned still = 0;
    for (unsigned i = now->depth, j = before->depth;
         i-- && j-- && now->frames[i] == before->frames[j] && now->states[i] == before->states[j];)
        still++;
    return still;
}

static bool sample_tick(const void *unused) {
    (void)unused;
    struct stack *stack = &ticks[tick_count % RECORD_SAMPLES_MAX];
    capture(stack, true);
    stack->still = tick_count ? count_still(stack, &ticks[(tick_count - 1) % RECORD_SAMPLES_MAX])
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
