// Stacks sampled along the way, for a supervisor.
#include "report/sampler.h"

#include "core/budget.h"
#include "core/units.h"
#include "process/stopwatch.h"
#include "process/supervisor.h"
#include "report/evidence.h"
#include "sys/exclusive.h"
#include "sys/kernel.h"
#include "sys/signals.h"

#define JITTER_MAX (64 * UINT64_C(1024)) // the longest lease
#define BURST_LEAST_NS (200 * UNITS_MS)
#define MIXER UINT64_C(0x9e3779b97f4a7c15)

LARGE static struct stack ticks[RECORD_SAMPLES_MAX];
static uint64_t tick_count;

static THREAD_LOCAL uint64_t unsampled_bytes;
static THREAD_LOCAL uint64_t lease_count;

// `stored` may be NULL.
static void capture(struct stack *stack, bool interrupted, struct record_stack *stored) {
    uint64_t since_ns = kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    stack_capture(stack, interrupted, STACK_WALK_QUICK);
    if (stored)
        evidence_store_stack(stored, stack);
    stopwatch_leave_out(since_ns);
}

struct request {
    const char *call;
    uint64_t size;
    uint64_t bytes; // that this sample stands for
};

static bool sample_request(const void *argument) {
    const struct request *request = argument;
    LARGE static struct stack stack;
    LARGE static struct record_stack stored;
    capture(&stack, false, &stored);
    return sample_add_site(supervisor_record, &stored, request->call, request->size,
                           request->bytes);
}

uint64_t sampler_note_request(const char *call, uint64_t spent, uint64_t size, uint64_t allowed) {
    uint64_t interval = allowed / SAMPLE_REQUESTS_PER_ALLOWANCE + 1;
    unsampled_bytes = budget_add(unsampled_bytes, size < interval ? spent + size : spent);
    if (supervisor_record->trips[RESOURCE_BYTES].state != RECORD_FREE || allowed == BUDGET_NONE)
        return BUDGET_NONE;
    if (size >= interval) {
        exclusive_run(sample_request, &(struct request){call, size, size});
    } else if (unsampled_bytes >= interval) {
        exclusive_run(sample_request, &(struct request){call, size, unsampled_bytes});
        unsampled_bytes = 0;
    }
    // Leases of one size could fall in step with a loop, and always end at the same request.
    return (++lease_count * MIXER >> 32) % budget_min(interval, JITTER_MAX);
}

// `stored` may be NULL.
static bool sample_tick(const void *stored) {
    struct stack *now = &ticks[tick_count % RECORD_SAMPLES_MAX];
    const struct stack *before = tick_count ? &ticks[(tick_count - 1) % RECORD_SAMPLES_MAX] : now;
    capture(now, true, NULL);
    sample_compare(now, before);
    if (stored)
        evidence_store_stack((struct record_stack *)stored, now);
    tick_count++;
    return true;
}

void sampler_note_tick(uint64_t elapsed_ns, uint64_t allowed_ns) {
    if (elapsed_ns >= allowed_ns / 2)
        exclusive_run(sample_tick, NULL);
}

void sampler_store_ticks(void) {
    if (!supervisor_record)
        return;
    supervisor_record->sample_count = (uint32_t)budget_min(tick_count, RECORD_SAMPLES_MAX);
    for (uint64_t i = 0; i < supervisor_record->sample_count; i++)
        evidence_store_stack(&supervisor_record->samples[i], &ticks[i]);
}

static int burst_timer;
static _Atomic bool has_burst;
static uint64_t burst_left_ns; // for unwinding, which takes milliseconds in a deep recursion

static bool sample_burst(const void *unused) {
    LARGE static struct stack stack;
    LARGE static struct sample_burst burst;
    (void)unused;
    uint64_t since_ns = kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    capture(&stack, true,
            &supervisor_record->burst[supervisor_record->burst_count % RECORD_BURST_MAX]);
    burst_left_ns =
        budget_subtract(burst_left_ns, kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID) - since_ns);
    return sample_count_in_burst(supervisor_record, &burst, &stack) && burst_left_ns;
}

// One shot at a time, so that a slow unwind can't starve the target.
static void take_burst_sample(const siginfo_t *info) {
    (void)info;
    if (exclusive_run(sample_burst, NULL))
        kernel_arm_timer(burst_timer, SAMPLE_BURST_INTERVAL_NS, 0);
}

void sampler_note_late_tick(uint64_t elapsed_ns, uint64_t allowed_ns) {
    struct record_stack *stored = sample_claim_late(supervisor_record, elapsed_ns, allowed_ns);
    if (stored)
        exclusive_run(sample_tick, stored);
    if (atomic_exchange(&has_burst, true))
        return;
    burst_left_ns = budget_add(budget_multiply(allowed_ns, 2), BURST_LEAST_NS);
    burst_timer =
        kernel_make_timer(CLOCK_MONOTONIC, kernel_thread_id(), RECORD_SIGNAL, RECORD_SIGNAL_BURST);
    signals_on(RECORD_SIGNAL_BURST, take_burst_sample);
    take_burst_sample(NULL);
}
