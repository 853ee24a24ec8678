// How a process ends after a fatal verdict.
#include "report/death.h"

#include "core/units.h"
#include "process/engine.h"
#include "process/fuzzer.h"
#include "process/shared_record.h"
#include "process/state.h"
#include "report/report.h"
#include "sys/exclusive.h"
#include "sys/kernel.h"
#include "sys/module.h"
#include "sys/sanitizer.h"
#include "sys/signals.h"

// The unwinder can deadlock on the loader's lock. After this long the report goes out as it is.
#define REPORT_DEADLINE_NS (2 * UNITS_SECOND)
// A thread that makes no request is looked at this often, until it is found outside libc. One that
// never is, in so many looks, is probably in memmove or the like.
#define LOOK_NS (200 * UNITS_US)
#define LOOKS_MAX 1000
// The first look waits longer, to give the thread time to make a request. A sanitizer's allocator
// is in the executable, where a look can't tell it from the harness.
#define FIRST_LOOK_NS (20 * UNITS_MS)
// libFuzzer runs a symbolizer before it saves the input, which is slow for a large program.
#define HANDLER_DEADLINE_NS (60 * UNITS_SECOND)

_Atomic bool death_is_due;
void (*death_revoke_lease)(void);

static int deadline_timer = -1;
static int look_timer = -1;
static _Atomic pid_t handing_thread; // the one that has run libFuzzer's handler

// It expires as a SIGBUS in this thread, and so leads to finish_after_fault.
static void set_deadline(uint64_t duration_ns) {
    if (deadline_timer >= 0)
        kernel_arm_timer(deadline_timer, 0, 0);
    deadline_timer = kernel_make_timer(CLOCK_MONOTONIC, kernel_thread_id(), SIGBUS, 0);
    kernel_arm_timer(deadline_timer, duration_ns, 0);
}

// Whether libFuzzer's handler is to end the process. Under AFL++ it isn't: libFuzzer then only runs
// a file, and its handler would exit with a status that AFL++ doesn't take for a crash.
static bool is_handed_over(void) {
    return engine.is_libfuzzer && !fuzzer_is_running_us() && signals_target_handles(SIGABRT);
}

// Runs libFuzzer's SIGABRT handler in one thread; any other that comes here waits for the end. This
// returns if the handler does, as it will if libFuzzer or ASan is reporting a crash already.
static void hand_over(void) {
    pid_t self = kernel_thread_id();
    pid_t first = 0;
    if (!atomic_compare_exchange_strong(&handing_thread, &first, self)) {
        while (first != self)
            kernel_sleep_a_millisecond();
        return;
    }
    set_deadline(HANDLER_DEADLINE_NS);
    kernel_mask_signals(SIG_UNBLOCK, KERNEL_SIGNAL_BIT(SIGABRT) | KERNEL_SIGNAL_BIT(SIGBUS));
    KERNEL_CALL(SYS_tgkill, kernel_process_id(), self, SIGABRT);
}

void death_at_end(void) {
    if (!state_is_top())
        shared_record_alert_top();
    if (is_handed_over())
        hand_over();
    signals_abort();
}

// Another thread that faults meanwhile, as at its own guard, must not cut the report short.
__attribute__((noreturn)) static void finish_after_fault(int unused) {
    (void)unused;
    exclusive_wait();
    report_finish();
    death_is_due = true;
    death_at_end();
}

void death_seal(void) {
    signals_seize(SIGSEGV, finish_after_fault);
    signals_seize(SIGBUS, finish_after_fault);
    set_deadline(REPORT_DEADLINE_NS);
}

void death_begin(void) {
    if (!is_handed_over())
        death_at_end();
    state_step(EVENT_STOP);
    death_is_due = true;
}

static bool is_in_allocators_module(const void *unused) {
    LARGE static struct stack stack;
    (void)unused;
    stack_capture(&stack, true, STACK_FRAMES_MAX);
    struct module_span code = module_span_of((uintptr_t)module_lookup_next("free"));
    for (unsigned i = 0; i < stack.depth && i < 2; i++) // it may have called a function of libc's
        if (module_span_holds(code, stack.frames[i]))
            return true;
    return false;
}

static void look_at_thread(const siginfo_t *info) {
    static unsigned looks;
    (void)info;
    if (!handing_thread && ++looks < LOOKS_MAX && exclusive_run(is_in_allocators_module, NULL))
        kernel_arm_timer(look_timer, LOOK_NS, 0);
    else
        death_at_request();
}

// ASan ends the process itself when it refuses a request, and has libFuzzer save the input.
void death_proceed(bool is_in_handler) {
    if (!death_is_due || sanitizer_is_refusing())
        return;
    if (!is_in_handler)
        death_at_end();
    death_revoke_lease();
    set_deadline(HANDLER_DEADLINE_NS);
    signals_on(RECORD_SIGNAL_DEATH, look_at_thread);
    look_timer =
        kernel_make_timer(CLOCK_MONOTONIC, kernel_thread_id(), RECORD_SIGNAL, RECORD_SIGNAL_DEATH);
    kernel_arm_timer(look_timer, FIRST_LOOK_NS, 0);
}

void death_at_request(void) {
    if (!handing_thread && !sanitizer_is_reporting() && !sanitizer_is_refusing())
        hand_over();
}

// ClusterFuzz goes by the last line that names an error. After libFuzzer's handler has run, that
// line is the handler's, so we repeat our verdict.
void death_at_exit(void) {
    if (handing_thread)
        report_repeat_verdict();
    else if (!sanitizer_is_reporting())
        death_at_end();
}
