// The time that one execution takes.
#include "timer.h"

#include <errno.h>
#include <sys/syscall.h>

#include "config.h"
#include "core/budget.h"
#include "core/units.h"
#include "execution.h"
#include "input.h"
#include "output.h"
#include "proc.h"
#include "sampler.h"
#include "signals.h"
#include "supervisor.h"
#include "trip.h"

#define TICKS_PER_FLOOR 8
#define TICK_MIN_NS UNITS_MS
#define WAIT_MAX_NS (UNITS_SECOND * 3600 * 24 * 365) // fits a 32-bit time_t

static int timer_id = -1;
static bool is_looping;
static _Atomic uint64_t started_ns;
static _Atomic uint64_t started_epoch;
static _Atomic uint64_t forwarded_epoch;

uint64_t timer_read_ns(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * UNITS_SECOND + (uint64_t)now.tv_nsec;
}

static clockid_t budget_clock(void) {
    return config.clock == SETTINGS_CPU ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
}

// By system call: before glibc 2.34 timer_create is in librt, and allocates.
static int make(clockid_t clock, struct sigevent event, enum record_signal value) {
    event.sigev_value.sival_int = (int)value;
    int id;
    return NEXT(syscall)(SYS_timer_create, clock, &event, &id) == 0 ? id : -1;
}

int timer_make(clockid_t clock, int number) {
    return make(clock, (struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number},
                RECORD_SIGNAL_TICK);
}

int timer_make_for_thread(enum record_signal value) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = RECORD_SIGNAL};
    event._sigev_un._tid = (pid_t)NEXT(syscall)(SYS_gettid);
    return make(CLOCK_MONOTONIC, event, value);
}

static struct timespec timespec_of(uint64_t duration_ns) {
    duration_ns = budget_min(duration_ns, WAIT_MAX_NS);
    return (struct timespec){(time_t)(duration_ns / UNITS_SECOND),
                             (long)(duration_ns % UNITS_SECOND)};
}

void timer_arm(int id, uint64_t first_ns, uint64_t interval_ns) {
    struct itimerspec when = {timespec_of(interval_ns), timespec_of(first_ns)};
    NEXT(syscall)(SYS_timer_settime, id, 0, &when, NULL);
}

static uint64_t tick_ns(void) {
    return budget_max(config.time_ns / TICKS_PER_FLOOR, TICK_MIN_NS);
}

// Ticks go on after that, in case this one is lost or the thread it is passed to doesn't answer.
static void tick_after(uint64_t elapsed_ns, uint64_t allowed_ns) {
    uint64_t wait_ns = allowed_ns - elapsed_ns;
    if (is_looping)
        wait_ns = budget_min(wait_ns, tick_ns());
    if (supervisor_record && config.clock == SETTINGS_CPU)
        wait_ns = budget_min(wait_ns, sampler_wait_ns(elapsed_ns, allowed_ns));
    timer_arm(timer_id, budget_add(wait_ns, 1), tick_ns());
}

void timer_forget(void) {
    timer_id = -1;
}

void timer_start(bool looping) {
    is_looping = looping;
    if (config.time_ns == BUDGET_NONE)
        return;
    if (timer_id < 0)
        timer_id = timer_make(budget_clock(), RECORD_SIGNAL);
    if (timer_id < 0)
        output_warn(OUTPUT_NO_TIMER, "timer_create failed (errno %u), so time is not limited",
                    (unsigned)errno);
    else
        tick_after(0, config.time_ns);
}

// While a CPU timer runs, the kernel brings the process's clock up to date only at its own ticks,
// or when a thread's clock is read.
static uint64_t now_ns(void) {
    if (config.clock == SETTINGS_CPU)
        timer_read_ns(CLOCK_THREAD_CPUTIME_ID);
    return timer_read_ns(budget_clock());
}

void timer_mark(uint64_t epoch) {
    started_ns = now_ns();
    started_epoch = epoch;
}

uint64_t timer_elapsed_ns(uint64_t epoch) {
    if (started_epoch != epoch)
        return 0;
    uint64_t start = started_ns;
    return budget_subtract(now_ns(), start);
}

// Wall ticks, and CPU ticks before Linux 6.4, go to the main thread even while it sleeps.
static bool forward_to_spinner(uint64_t epoch) {
    if (atomic_exchange(&forwarded_epoch, epoch) == epoch)
        return false;
    pid_t thread = proc_busier_thread();
    siginfo_t info = signals_info(RECORD_SIGNAL_SPINNER);
    return thread &&
           NEXT(syscall)(SYS_rt_tgsigqueueinfo, getpid(), thread, RECORD_SIGNAL, &info) == 0;
}

void timer_tick(bool is_spinner) {
    uint64_t epoch = execution_poll();
    if (!epoch) {
        // Nothing more to time here, so stop interrupting.
        if (!execution_is_near())
            timer_arm(timer_id, 0, 0);
        return;
    }
    trip_follow_child(epoch);
    if (started_epoch != epoch)
        timer_mark(epoch);
    uint64_t elapsed_ns = timer_elapsed_ns(epoch);
    uint64_t allowed_ns = elapsed_ns <= config.time_ns
                              ? config.time_ns
                              : settings_allowed_ns(&config, input_size(epoch));
    if (elapsed_ns <= allowed_ns) {
        if (supervisor_record)
            sampler_note_tick(elapsed_ns, allowed_ns);
        if (!is_looping || supervisor_record || allowed_ns - elapsed_ns < tick_ns())
            tick_after(elapsed_ns, allowed_ns);
    } else if (is_spinner || !forward_to_spinner(epoch)) {
        trip_time(epoch, elapsed_ns, allowed_ns);
        if (supervisor_record && supervisor_record->overshoot > 1)
            sampler_start_burst();
        if (!is_looping && config.action == SETTINGS_LOG)
            timer_arm(timer_id, 0, 0);
    }
}

void timer_leave_out(uint64_t since_ns) {
    started_ns += budget_subtract(timer_read_ns(CLOCK_THREAD_CPUTIME_ID), since_ns);
}
