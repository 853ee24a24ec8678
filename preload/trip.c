// What happens past the budget.
#include "trip.h"

#include <sys/syscall.h>

#include "aside.h"
#include "config.h"
#include "core/budget.h"
#include "core/units.h"
#include "execution.h"
#include "hunt/sites.h"
#include "input.h"
#include "report.h"
#include "sanitizer.h"
#include "supervisor.h"
#include "timer.h"
#include "tree.h"

// The unwinder can deadlock on the loader's lock. After this long the report goes out as it is.
#define REPORT_DEADLINE_NS (2 * UNITS_SECOND)

struct trip {
    uint64_t epoch;
    enum record_kind kind;
    const char *call;
    uint64_t request;
    uint64_t before;
    uint64_t allowed;
};

_Atomic bool trip_has_happened;

static void handle_and_unblock(int number, sighandler_t handler) {
    struct sigaction action = {.sa_handler = handler};
    NEXT(sigaction)(number, &action, NULL);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    NEXT(pthread_sigmask)(SIG_UNBLOCK, &set, NULL);
}

void trip_die(void) {
    handle_and_unblock(SIGABRT, SIG_DFL);
    NEXT(syscall)(SYS_tgkill, getpid(), NEXT(syscall)(SYS_gettid), SIGABRT);
    _exit(128 + SIGABRT); // process 1 of a container can't be signalled
}

__attribute__((noreturn)) static void finish_fatally(int unused) {
    (void)unused;
    report_finish();
    if (!execution_is_top())
        tree_alert_top();
    trip_die();
}

// A supervisor may want to know how far past its budget an execution would go.
static bool is_fatal(const struct trip *trip) {
    if (config.action == SETTINGS_LOG ||
        (config.action == SETTINGS_FAIL && trip->kind == RECORD_BYTES))
        return false;
    return !supervisor_record || budget_add(trip->before, trip->request) >=
                                     budget_multiply(trip->allowed, supervisor_record->overshoot);
}

// Returns whether the verdict stood.
static bool report(const void *argument) {
    const struct trip *trip = argument;
    if (!execution_confirm(trip->epoch) || sanitizer_is_reporting())
        return false;
    bool is_first =
        atomic_exchange(&tree_record->reported_epoch[trip->kind], trip->epoch) != trip->epoch;
    bool fatal = is_fatal(trip);
    trip_has_happened = true;
    sites_note_trip();
    if (is_first)
        report_begin(&(struct record_finding){.used = budget_add(trip->before, trip->request),
                                              .allowed = trip->allowed,
                                              .input_size = input_size(trip->epoch),
                                              .request = trip->request,
                                              .before = trip->before,
                                              .kind = trip->kind,
                                              .whole_harness = execution_is_whole_harness()},
                     config.what, trip->call);
    if (fatal) {
        supervisor_note_use(RECORD_TIME, timer_elapsed_ns(trip->epoch));
        tree_record->fatal_epoch = trip->epoch;
        handle_and_unblock(SIGSEGV, finish_fatally);
        handle_and_unblock(SIGBUS, finish_fatally);
        timer_arm(timer_make(CLOCK_MONOTONIC, SIGBUS), REPORT_DEADLINE_NS, 0);
    }
    supervisor_note_use(trip->kind, budget_add(trip->before, trip->request));
    if (is_first)
        report_capture_stack(trip->kind == RECORD_TIME);
    if (fatal)
        finish_fatally(0);
    report_finish();
    return true;
}

static bool judge(const struct trip *trip) {
    if (tree_record->reported_epoch[trip->kind] == trip->epoch && !is_fatal(trip))
        return true;
    return aside_run(report, trip);
}

bool trip_bytes(uint64_t epoch, const char *call, uint64_t request, uint64_t before,
                uint64_t allowed) {
    return !judge(&(struct trip){epoch, RECORD_BYTES, call, request, before, allowed}) ||
           config.action != SETTINGS_FAIL;
}

void trip_time(uint64_t epoch, uint64_t elapsed_ns, uint64_t allowed_ns) {
    judge(&(struct trip){epoch, RECORD_TIME, NULL, 0, elapsed_ns, allowed_ns});
}

void trip_follow_child(uint64_t epoch) {
    if (tree_record->fatal_epoch != epoch || !execution_is_top())
        return;
    aside_wait();
    trip_die();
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

void trip_call(const struct record_finding *finding, const char *what, const char *call,
               bool interrupted) {
    trip_has_happened = true;
    aside_run(report_call, &(struct broken_call){finding, what, call, interrupted});
    execution_stop();
    abort();
}
