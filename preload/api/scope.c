// The C API's measured calls.
#include "api/scope.h"

#include "budget/meter.h"
#include "core/budget.h"
#include "core/units.h"
#include "process/output.h"
#include "process/state.h"
#include "report/report.h"
#include "report/trip.h"
#include "sys/exclusive.h"
#include "sys/forks.h"
#include "sys/kernel.h"
#include "sys/sanitizer.h"
#include "sys/signals.h"
#include "sys/stack.h"

#include <string.h>

#define RETRY_NS (100 * UNITS_MS)
#define ANSWER_WAIT_MS 1000

#define EACH_OPEN(scope)                                                                         \
    for (uint64_t bits_ = scope_open_bits; bits_ && ((scope) = &scopes[__builtin_ctzll(bits_)]); \
         bits_ &= bits_ - 1)

struct scope {
    _Atomic uint64_t serial; // 0 until the rest is valid
    _Atomic uint64_t bytes;
    uint64_t started_ns;
    uintptr_t frame;
    const volatile uint64_t *cookie; // in that frame
    const void *owner;               // its thread's lease

    // Only a scope with limits is armed.
    _Atomic bool is_armed;
    _Atomic bool is_asked; // another thread waits to hear whether it is still running
    pid_t thread;
    int timer;
    struct scope_limits limits;
};

LARGE static struct scope scopes[SCOPES_MAX];
// A bit for each open scope, and how many have ever been opened.
static _Atomic uint64_t scope_open_bits;
static _Atomic uint64_t scope_serial;
// The value that scope_serial had when this thread's lease was granted.
static THREAD_LOCAL uint64_t lease_serial;

static bool is_mine(const struct scope *scope) {
    return scope->serial && scope->owner == &meter_lease;
}

static void close_scope(struct scope *scope) {
    atomic_store_explicit(&scope->is_armed, false, memory_order_relaxed);
    atomic_store_explicit(&scope->serial, 0, memory_order_release);
    if (scope->timer >= 0)
        KERNEL_CALL(SYS_timer_delete, scope->timer);
    scope_open_bits &= ~(UINT64_C(1) << (scope - scopes));
}

// The child has one thread, and no timer.
static void after_fork_in_child(void) {
    struct scope *scope;
    EACH_OPEN (scope) {
        scope->timer = -1;
        scope->thread = kernel_process_id();
        if (!is_mine(scope))
            close_scope(scope);
    }
}

// Whether the measured call is still on this thread's stack. Without unwind tables we can only
// check that the cookie in its frame hasn't been overwritten.
static bool has_frame(const void *argument) {
    const struct scope *scope = argument;
    enum stack_answer answer = stack_find_frame((uintptr_t)scope_run, scope->frame);
    return answer == STACK_UNKNOWN ? *scope->cookie == ~scope->serial : answer == STACK_PRESENT;
}

// Takes a free slot. It first closes this thread's scopes whose calls were left by longjmp or an
// exception, because nothing else would.
static struct scope *claim(uintptr_t frame) {
    struct scope *scope;
    bool is_crowded = scope_open_bits >> SCOPES_MAX / 4;
    EACH_OPEN (scope)
        if (is_mine(scope) && (scope->frame == frame || ((is_crowded || scope->frame < frame) &&
                                                         !exclusive_run(has_frame, scope))))
            close_scope(scope);
    uint64_t bits = scope_open_bits;
    do {
        if (bits == UINT64_MAX)
            output_abort("more than 64 measured calls are open at once");
    } while (!atomic_compare_exchange_weak(&scope_open_bits, &bits, bits | (bits + 1)));
    return &scopes[__builtin_ctzll(~bits)];
}

// The least amount that stops the call, or BUDGET_NONE.
static uint64_t stop_at(const struct scope *scope, enum resource kind) {
    uint64_t allowed = scope->limits.allowed[kind];
    return budget_max(budget_multiply(allowed, scope->limits.stop_factor), budget_add(allowed, 1));
}

static bool must_stop(const struct scope *scope, enum resource kind, uint64_t used) {
    return scope->is_armed && used > scope->limits.allowed[kind] && used >= stop_at(scope, kind);
}

static uint64_t elapsed_ns(const struct scope *scope) {
    return kernel_clock_ns(CLOCK_MONOTONIC) - scope->started_ns;
}

static void arm(struct scope *scope, const struct scope_limits *limits) {
    scope->limits = *limits;
    scope->thread = kernel_thread_id();
    scope->is_armed = true;
    signals_start();
    if (limits->allowed[RESOURCE_TIME] == BUDGET_NONE)
        return;
    scope->timer =
        kernel_make_timer(CLOCK_MONOTONIC, scope->thread, RECORD_SIGNAL, RECORD_SIGNAL_SCOPE);
    if (scope->timer < 0)
        output_abort("timer_create failed, so time can't be limited");
    kernel_arm_timer(scope->timer, stop_at(scope, RESOURCE_TIME), RETRY_NS);
}

__attribute__((noinline)) void scope_run(const struct scope_limits *limits, void (*fn)(void *),
                                         void *context, uint64_t used[RESOURCES]) {
    meter_settle();
    uintptr_t frame = (uintptr_t)__builtin_dwarf_cfa();
    struct scope *scope = claim(frame);
    atomic_store_explicit(&scope->bytes, 0, memory_order_relaxed);
    scope->frame = frame;
    scope->owner = &meter_lease;
    scope->timer = -1;
    scope->started_ns = kernel_clock_ns(CLOCK_MONOTONIC);
    volatile uint64_t cookie = ~++scope_serial;
    scope->cookie = &cookie;
    atomic_store_explicit(&scope->serial, ~cookie, memory_order_release);
    if (limits)
        arm(scope, limits);
    fn(context);
    used[RESOURCE_TIME] = elapsed_ns(scope);
    meter_settle();
    used[RESOURCE_BYTES] = scope->bytes;
    scope->cookie = NULL;
    close_scope(scope);
}

struct broken_call {
    const struct record_finding *finding;
    const char *what;
    const char *call;
    bool interrupted;
};

static bool report_call(const void *argument) {
    const struct broken_call *broken = argument;
    report_begin(broken->finding, broken->what, broken->call);
    report_capture_stack(broken->interrupted);
    report_finish();
    return true;
}

// Reports the call, and ends with libc's abort so that the program's own SIGABRT handler runs.
// libFuzzer saves the input in that handler.
__attribute__((noreturn)) static void fail(const struct scope_limits *limits,
                                           const uint64_t used[RESOURCES], enum resource kind,
                                           const char *call, uint64_t request, bool interrupted) {
    struct record_finding finding = {.used = used[kind],
                                     .allowed = limits->allowed[kind],
                                     .input_size = limits->input_size,
                                     .request = request,
                                     .before = used[kind] - request,
                                     .kind = kind,
                                     .of_call = true};
    memcpy(finding.call_used, used, sizeof finding.call_used);
    memcpy(finding.call_allowed, limits->allowed, sizeof finding.call_allowed);
    // No scope may trip again while the program's SIGABRT handler runs, however much it allocates
    // and however long it takes.
    struct scope *scope;
    EACH_OPEN (scope)
        scope->is_armed = false;
    trip_has_happened = true;
    exclusive_run(report_call, &(struct broken_call){&finding, limits->what, call, interrupted});
    state_step(EVENT_STOP);
    abort();
}

void scope_fail(const struct scope_limits *limits, const uint64_t used[RESOURCES]) {
    unsigned broken = 0;
    EACH_RESOURCE (kind)
        broken |= (unsigned)(used[kind] > limits->allowed[kind]) << kind;
    fail(limits, used, resource_to_blame(broken), NULL, 0, false);
}

// Whether the scope's call is still running. Only its own thread can unwind that stack, so another
// thread asks it by a signal. If no answer comes, the call is taken to be running.
static bool is_running(struct scope *scope) {
    if (is_mine(scope))
        return exclusive_run(has_frame, scope);
    uint64_t serial = scope->serial;
    scope->is_asked = true;
    if (!signals_send(scope->thread, RECORD_SIGNAL_SCOPE))
        return false;
    for (int i = 0; i < ANSWER_WAIT_MS && scope->is_asked && scope->serial == serial; i++)
        kernel_sleep_a_millisecond();
    return scope->is_armed && scope->serial == serial;
}

static uint64_t count_request(const struct meter_request *request) {
    const char *call = request->call;
    uint64_t size = request->size;
    uint64_t granted_serial = lease_serial;
    lease_serial = scope_serial;
    uint64_t most = METER_LEASE_MAX;
    struct scope *scope;
    EACH_OPEN (scope) {
        uint64_t serial = scope->serial;
        // If the lease was granted before the scope opened, its bytes may have been spent before
        // the call began, so they aren't charged to it.
        uint64_t added = budget_add(granted_serial >= serial ? request->spent : 0, size);
        uint64_t bytes = scope->bytes;
        while (serial && added &&
               !atomic_compare_exchange_weak(&scope->bytes, &bytes, budget_add(bytes, added)))
            continue;
        bytes = budget_add(bytes, added);
        if (call && must_stop(scope, RESOURCE_BYTES, bytes) && !sanitizer_is_reporting()) {
            if (is_running(scope))
                fail(&scope->limits, (uint64_t[RESOURCES]){bytes, elapsed_ns(scope)},
                     RESOURCE_BYTES, call, size, false);
            if (scope->serial == serial)
                scope->is_armed = false;
        }
        if (scope->is_armed)
            most = budget_min(most, budget_subtract(stop_at(scope, RESOURCE_BYTES) - 1, bytes));
    }
    return most;
}

static void handle_signal(const siginfo_t *info) {
    (void)info;
    struct scope *scope;
    EACH_OPEN (scope) {
        if (!is_mine(scope))
            continue;
        uint64_t used[RESOURCES] = {scope->bytes, elapsed_ns(scope)};
        bool is_late = must_stop(scope, RESOURCE_TIME, used[RESOURCE_TIME]);
        if ((is_late || scope->is_asked) && !is_running(scope))
            scope->is_armed = false;
        else if (is_late && !sanitizer_is_reporting())
            fail(&scope->limits, used, RESOURCE_TIME, NULL, 0, true);
        if (!scope->is_armed && scope->timer >= 0)
            kernel_arm_timer(scope->timer, 0, 0);
        scope->is_asked = false;
    }
}

void scope_start(void) {
    forks_watch(NULL, after_fork_in_child);
    signals_on(RECORD_SIGNAL_SCOPE, handle_signal);
    meter_add_observer(count_request);
}
