// How long the running execution has taken.
#include "process/stopwatch.h"

#include "core/budget.h"
#include "process/config.h"
#include "sys/kernel.h"
#include "sys/proc.h"

static _Atomic uint64_t started_epoch;
// On the budget's clock: the execution's start, and the last reading.
static _Atomic uint64_t started_ns;
static _Atomic uint64_t read_ns;
// The same two moments on the coarse wall clock.
static _Atomic uint64_t began_at;
static _Atomic uint64_t read_at;

clockid_t stopwatch_clock(void) {
    return config->clock == SETTINGS_CPU ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
}

// While a CPU timer runs, the kernel brings the process's clock up to date only at its own ticks,
// or when a thread's clock is read.
uint64_t stopwatch_read_ns(void) {
    if (config->clock == SETTINGS_CPU)
        kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    read_at = kernel_coarse_ns();
    uint64_t now_ns = kernel_clock_ns(stopwatch_clock());
    read_ns = now_ns;
    return now_ns;
}

void stopwatch_start_at(uint64_t epoch, uint64_t reading_ns) {
    started_ns = reading_ns;
    started_epoch = epoch;
}

void stopwatch_start(uint64_t epoch, uint64_t earlier_ns) {
    uint64_t now_ns = stopwatch_read_ns();
    began_at = budget_subtract(read_at, earlier_ns);
    stopwatch_start_at(epoch, budget_subtract(now_ns, earlier_ns));
}

void stopwatch_note_beginning(void) {
    atomic_store_explicit(&began_at, kernel_coarse_ns(), memory_order_relaxed);
}

void stopwatch_forget_beginning(void) {
    atomic_store_explicit(&began_at, 0, memory_order_relaxed);
}

bool stopwatch_is_started(uint64_t epoch) {
    return started_epoch == epoch;
}

uint64_t stopwatch_elapsed_ns(uint64_t epoch) {
    if (started_epoch != epoch)
        return 0;
    uint64_t start_ns = started_ns;
    return budget_subtract(stopwatch_read_ns(), start_ns);
}

// Wall time bounds what is charged only on the wall clock or with one thread. Several threads can
// use more CPU time than passes on the wall.
static bool runs_no_faster_than_wall(void) {
    return config->clock == SETTINGS_WALL || proc_has_one_thread();
}

bool stopwatch_is_surely_within(uint64_t duration_ns) {
    return runs_no_faster_than_wall() &&
           kernel_coarse_ns() - began_at + KERNEL_COARSE_LAG_NS <= duration_ns;
}

uint64_t stopwatch_unread_ns(void) {
    return budget_subtract(kernel_coarse_ns(), read_at);
}

uint64_t stopwatch_latest_start_ns(void) {
    return runs_no_faster_than_wall() && began_at
               ? read_ns + budget_subtract(began_at, read_at) + KERNEL_COARSE_LAG_NS
               : BUDGET_NONE;
}

void stopwatch_leave_out(uint64_t since_ns) {
    started_ns += budget_subtract(kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID), since_ns);
}
