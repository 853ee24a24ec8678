// The gauge of time.
#include "budget/timer.h"

#include <errno.h>

#include "budget/gauge.h"
#include "core/budget.h"
#include "core/sample.h"
#include "process/config.h"
#include "process/engine.h"
#include "process/limits.h"
#include "process/output.h"
#include "process/shared_record.h"
#include "process/state.h"
#include "process/stopwatch.h"
#include "process/supervisor.h"
#include "report/sampler.h"
#include "report/time_notes.h"
#include "report/trip.h"
#include "sys/kernel.h"
#include "sys/proc.h"
#include "sys/sanitizer.h"
#include "sys/signals.h"

#define TICKS_PER_FLOOR 8
#define TICK_MIN_NS UNITS_MS

static int timer_id = -1;
// A whole process's first tick comes when the floor is spent. In a loop, ticks are regular instead.
static bool is_looping;
static _Atomic uint64_t ticked_ns; // in a loop, the clock's reading at the last tick
static _Atomic uint64_t forwarded_epoch;
// Not 0 if the clock can't be read any more. The timer then expires once, at this elapsed time.
static uint64_t blind_expiry_ns;

static uint64_t floor_ns(void) {
    return limits_floor(RESOURCE_TIME);
}

static uint64_t tick_ns(void) {
    return budget_max(floor_ns() / TICKS_PER_FLOOR, TICK_MIN_NS);
}

// Sets the next tick for when the allowance will be spent, or earlier in a loop or for a sample.
// The timer repeats after that, in case the tick is lost or the thread that it is forwarded to
// doesn't answer.
static void tick_after(uint64_t elapsed_ns, uint64_t allowed_ns) {
    uint64_t wait_ns = budget_subtract(allowed_ns, elapsed_ns);
    if (is_looping)
        wait_ns = budget_min(wait_ns, tick_ns());
    if (supervisor_record && config->clock == SETTINGS_CPU)
        wait_ns = budget_min(wait_ns, sample_wait_ns(elapsed_ns, allowed_ns));
    kernel_arm_timer(timer_id, budget_add(wait_ns, 1), tick_ns());
}

static void explain(struct record_finding *finding) {
    time_notes_add(finding);
    sampler_store_ticks();
}

static void trip(uint64_t epoch, uint64_t elapsed_ns, uint64_t allowed_ns, bool is_in_flight) {
    trip_judge(&(struct trip){.epoch = epoch,
                              .kind = RESOURCE_TIME,
                              .used = elapsed_ns,
                              .before = elapsed_ns,
                              .allowed = allowed_ns,
                              .is_interrupted = is_in_flight,
                              .notes = is_in_flight ? 0 : RECORD_NOTE_AT_END,
                              .explain = explain});
}

// Passes the tick to a busier thread, once in an execution, so that the report shows the slow code.
// The kernel gives wall ticks, and before Linux 6.4 CPU ticks too, to the main thread even while
// that sleeps.
static bool forward_to_spinner(uint64_t epoch) {
    if (atomic_exchange(&forwarded_epoch, epoch) == epoch)
        return false;
    // This thread may have been asleep when the signal came, so its own past counts for less.
    pid_t thread = proc_busier_thread(4);
    return thread && signals_send(thread, RECORD_SIGNAL_SPINNER);
}

static void look_at_clock(uint64_t epoch, bool is_spinner, bool has_expired) {
    if (!stopwatch_is_started(epoch)) {
        stopwatch_start(epoch, 0);
        time_notes_start_counting();
    }
    uint64_t elapsed_ns = !blind_expiry_ns            ? stopwatch_elapsed_ns(epoch)
                          : has_expired || is_spinner ? blind_expiry_ns
                                                      : 0;
    uint64_t allowed_ns = limits_bound(epoch, RESOURCE_TIME, elapsed_ns);
    if (elapsed_ns <= allowed_ns) {
        if (blind_expiry_ns)
            return;
        if (supervisor_record)
            sampler_note_tick(elapsed_ns, allowed_ns);
        if (!is_looping || supervisor_record || allowed_ns - elapsed_ns < tick_ns())
            tick_after(elapsed_ns, allowed_ns);
    } else if ((is_spinner || !forward_to_spinner(epoch)) && !sanitizer_is_granting()) {
        trip(epoch, elapsed_ns, allowed_ns, true);
        if (supervisor_record && supervisor_record->overshoot > 1) {
            sampler_note_late_tick(elapsed_ns, allowed_ns);
            kernel_arm_timer(timer_id,
                             budget_min(sample_wait_ns(elapsed_ns, allowed_ns) + 1, tick_ns()),
                             tick_ns());
        }
        if (!is_looping && config->action == SETTINGS_LOG)
            kernel_arm_timer(timer_id, 0, 0);
    }
}

// A child that has tripped sends the top process a tick too.
static void handle_tick(const siginfo_t *info) {
    bool has_expired = info->si_code == SI_TIMER;
    engine_catch_up();
    if (is_looping && has_expired)
        ticked_ns = stopwatch_read_ns();
    uint64_t epoch = state_epoch();
    if (!epoch && !state_is_over())
        return;
    trip_follow_child(state_last_epoch());
    if (epoch)
        look_at_clock(epoch, info->si_value.sival_int == RECORD_SIGNAL_SPINNER, has_expired);
    else
        kernel_arm_timer(timer_id, 0, 0); // there is nothing more to time
}

static void start_ticking(bool looping, uint64_t elapsed_ns) {
    signals_on(RECORD_SIGNAL_TICK, handle_tick);
    signals_on(RECORD_SIGNAL_SPINNER, handle_tick);
    is_looping = looping;
    if (floor_ns() == BUDGET_NONE)
        return;
    if (looping)
        ticked_ns = stopwatch_read_ns();
    if (timer_id < 0)
        timer_id = kernel_make_timer(stopwatch_clock(), 0, RECORD_SIGNAL, RECORD_SIGNAL_TICK);
    if (timer_id >= 0) {
        tick_after(elapsed_ns, floor_ns());
        return;
    }
    shared_record->timer_is_lost = true;
    output_warn(OUTPUT_NO_TIMER,
                "timer_create failed (errno %u), so time is judged only when an execution ends",
                (unsigned)errno);
}

static void begin(uint64_t epoch, enum gauge_beginning how, uint64_t earlier_ns) {
    if (how == GAUGE_ITERATION && !shared_record->timer_is_lost)
        stopwatch_note_beginning();
    else
        stopwatch_start(epoch, earlier_ns);
    if (how == GAUGE_PROCESS)
        start_ticking(false, earlier_ns);
}

static void prepare_loop(void) {
    start_ticking(true, 0);
}

// A forked child has no timer.
static void enter_child(void) {
    timer_id = -1;
    time_notes_forget();
}

bool timer_has_overslept(void) {
    return floor_ns() != BUDGET_NONE &&
           budget_subtract(stopwatch_read_ns(), ticked_ns) > floor_ns() + KERNEL_COARSE_LAG_NS;
}

// This is called when no tick has come in this iteration, nor for some time before it. That may be
// harmless: the target may have had little CPU time, and a CPU timer fires only at the scheduler's
// ticks, which short iterations on a busy machine can miss. But if our signal can't arrive, every
// later iteration must read the clock itself, and this one is charged the time that it surely took.
static void check_for_lost_ticks(uint64_t epoch) {
    uint64_t latest_start_ns = stopwatch_latest_start_ns();
    if (budget_subtract(stopwatch_read_ns(), ticked_ns) < 2 * tick_ns() + KERNEL_COARSE_LAG_NS ||
        (kernel_timer_is_running(timer_id) && signals_can_arrive()))
        return;
    shared_record->timer_is_lost = true;
    output_warn(OUTPUT_TIMER_LOST,
                "%s blocks or ignores the timer's signal, SIGURG, so time is judged only when an "
                "iteration ends",
                config->what);
    stopwatch_start_at(epoch, latest_start_ns);
}

// An execution that is surely within the floor costs no system call.
static void judge(uint64_t epoch) {
    if (floor_ns() == BUDGET_NONE)
        return;
    if (!stopwatch_is_started(epoch) && stopwatch_unread_ns() > floor_ns() / 2)
        check_for_lost_ticks(epoch);
    if (!stopwatch_is_started(epoch) || stopwatch_is_surely_within(floor_ns()))
        return;
    uint64_t elapsed_ns = stopwatch_elapsed_ns(epoch);
    uint64_t allowed_ns = limits_bound(epoch, RESOURCE_TIME, elapsed_ns);
    if (elapsed_ns > allowed_ns)
        trip(epoch, elapsed_ns, allowed_ns, false);
}

static bool lets_ticks_work(const struct sock_fprog *program) {
    const long clock[SECCOMP_ARGUMENTS] = {stopwatch_clock()};
    const long timer[SECCOMP_ARGUMENTS] = {timer_id};
    return seccomp_would_allow(program, SYS_rt_sigreturn, timer) &&
           seccomp_would_allow(program, SYS_timer_settime, timer) &&
           seccomp_would_allow(program, SYS_clock_gettime, clock);
}

// A tick that makes a forbidden system call would kill the target. So under such a filter a whole
// process gets one last tick, timed for the end of its allowance, and a loop gets none.
static void prepare_for_filter(const struct sock_fprog *program) {
    if (timer_id < 0 || blind_expiry_ns || lets_ticks_work(program))
        return;
    uint64_t epoch = is_looping ? 0 : state_epoch();
    if (epoch)
        blind_expiry_ns = budget_add(limits_allowed(epoch, RESOURCE_TIME), 1);
    kernel_arm_timer(
        timer_id,
        epoch ? budget_add(budget_subtract(blind_expiry_ns, stopwatch_elapsed_ns(epoch)), 1) : 0,
        0);
    if (is_looping)
        output_warn(OUTPUT_TICKS_FORBIDDEN,
                    "time is NOT limited in %s, because its seccomp filter forbids "
                    "clock_gettime, timer_settime or rt_sigreturn",
                    config->what);
}

const struct gauge timer_gauge = {.begin = begin,
                                  .judge = judge,
                                  .used = stopwatch_elapsed_ns,
                                  .prepare_loop = prepare_loop,
                                  .enter_child = enter_child,
                                  .prepare_for_filter = prepare_for_filter};
