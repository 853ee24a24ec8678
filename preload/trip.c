// What happens past the budget.
#include "trip.h"

#include <alloca.h>
#include <sys/syscall.h>

#include "config.h"
#include "core/budget.h"
#include "core/units.h"
#include "execution.h"
#include "report.h"
#include "sanitizer.h"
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

// The process id above the thread id of whoever is reporting. A child shares or copies this
// word, so a claim from another process counts as none.
static _Atomic uint64_t claim;
static _Alignas(16) char report_stack[64 * 1024];

static uint64_t this_thread(void) {
    return (uint64_t)getpid() << 32 | (uint64_t)NEXT(syscall)(SYS_gettid);
}

// Returns false if this thread has it already: the unwinder may allocate.
static bool take_claim(void) {
    uint64_t self = this_thread();
    for (;;) {
        uint64_t holder = claim;
        if (holder == self)
            return false;
        if (holder >> 32 != self >> 32 && atomic_compare_exchange_strong(&claim, &holder, self))
            return true;
        NEXT(syscall)(SYS_nanosleep, &(struct timespec){.tv_nsec = (long)UNITS_MS}, NULL);
    }
}

void trip_wait(void) {
    if (claim && take_claim())
        claim = 0;
}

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

// Returns whether the verdict stood.
__attribute__((noinline)) static bool report(const struct trip *trip) {
    if (!execution_confirm(trip->epoch) || sanitizer_is_reporting())
        return false;
    bool is_fatal = config.action == SETTINGS_ABORT ||
                    (config.action == SETTINGS_FAIL && trip->kind == RECORD_TIME);
    if (!is_fatal &&
        atomic_exchange(&tree_record->reported_epoch[trip->kind], trip->epoch) == trip->epoch)
        return true;
    if (is_fatal)
        tree_record->fatal_epoch = trip->epoch;
    report_begin(trip->epoch, trip->kind, trip->call, trip->request, trip->before, trip->allowed);
    if (is_fatal) {
        handle_and_unblock(SIGSEGV, finish_fatally);
        handle_and_unblock(SIGBUS, finish_fatally);
        timer_arm(timer_make(CLOCK_MONOTONIC, SIGBUS), REPORT_DEADLINE_NS, 0);
    }
    report_capture_stack();
    if (is_fatal)
        finish_fatally(0);
    report_finish();
    return true;
}

// The target's stack may be nearly spent. An alloca of the distance moves the stack pointer to
// ours, on any architecture, and the frame pointer still leads the unwinder back.
__attribute__((noinline)) static bool report_on_own_stack(const struct trip *trip) {
    uintptr_t top = (uintptr_t)report_stack + sizeof report_stack - 256;
    void *volatile moved = alloca((uintptr_t)__builtin_frame_address(0) - top);
    bool stood = report(trip);
    (void)moved;
    return stood;
}

static bool judge(const struct trip *trip) {
    // The kernel's own 64-bit masks: glibc's would take 256 bytes of the target's stack.
    uint64_t all = UINT64_MAX;
    uint64_t mask;
    NEXT(syscall)(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    bool stood = false;
    if (take_claim()) {
        stood = report_on_own_stack(trip);
        claim = 0;
    }
    NEXT(syscall)(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return stood;
}

bool trip_bytes(uint64_t epoch, const char *call, uint64_t request, uint64_t before,
                uint64_t allowed) {
    bool stood = tree_record->reported_epoch[RECORD_BYTES] == epoch ||
                 judge(&(struct trip){epoch, RECORD_BYTES, call, request, before, allowed});
    return !stood || config.action != SETTINGS_FAIL;
}

void trip_time(uint64_t epoch, uint64_t elapsed_ns, uint64_t allowed_ns) {
    if (tree_record->reported_epoch[RECORD_TIME] != epoch)
        judge(&(struct trip){epoch, RECORD_TIME, NULL, 0, elapsed_ns, allowed_ns});
}

void trip_follow_child(uint64_t epoch) {
    if (tree_record->fatal_epoch != epoch || !execution_is_top())
        return;
    trip_wait();
    trip_die();
}
