// The handler of the library's one signal.
#include "signals.h"

#include <errno.h>

#include "sampler.h"
#include "scope.h"
#include "supervisor.h"
#include "timer.h"

// Untouched until a signal comes. Large, because the target's own handlers may end up on it too.
LARGE static char main_signal_stack[256 * 1024];
static bool started;

struct sigaction signals_target_action;

bool signals_are_started(void) {
    return started;
}

siginfo_t signals_info(enum record_signal value) {
    siginfo_t info = {.si_signo = RECORD_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_int = (int)value;
    return info;
}

static void pass_to_target(int number, siginfo_t *info, void *context) {
    struct sigaction action = signals_target_action;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        return;
    if (action.sa_flags & SA_RESETHAND)
        signals_target_action.sa_handler = SIG_DFL;
    sigorset(&action.sa_mask, &action.sa_mask, &((ucontext_t *)context)->uc_sigmask);
    sigaddset(&action.sa_mask, number);
    NEXT(pthread_sigmask)(SIG_SETMASK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

static void handle(int number, siginfo_t *info, void *context) {
    int value = info->si_value.sival_int;
    if ((info->si_code != SI_TIMER && info->si_code != SI_QUEUE) || value < RECORD_SIGNAL_TICK ||
        value >= RECORD_SIGNAL_END) {
        pass_to_target(number, info, context);
        return;
    }
    int saved_errno = errno;
    if (value == RECORD_SIGNAL_HANG)
        supervisor_store_crash(0);
    else if (value == RECORD_SIGNAL_SCOPE)
        scope_tick();
    else if (value == RECORD_SIGNAL_BURST)
        sampler_note_burst();
    else
        timer_tick(value == RECORD_SIGNAL_SPINNER);
    errno = saved_errno;
}

static void install(void) {
    // A tick must not overflow a stack that the target has nearly, but not quite, used up.
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = main_signal_stack, .ss_size = sizeof main_signal_stack},
                    NULL);
    struct sigaction action = {.sa_sigaction = handle,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    NEXT(sigaction)(RECORD_SIGNAL, &action, &signals_target_action);
    started = true;
}

void signals_start(void) {
    static atomic_flag is_claimed = ATOMIC_FLAG_INIT;
    static THREAD_LOCAL bool is_unblocked;
    if (is_unblocked)
        return;
    if (!atomic_flag_test_and_set(&is_claimed))
        install();
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, RECORD_SIGNAL);
    NEXT(pthread_sigmask)(SIG_UNBLOCK, &ours, NULL);
    is_unblocked = true;
}
