// The signals that the library handles.
#include "sys/signals.h"

#include <errno.h>

#include "sys/forks.h"
#include "sys/kernel.h"
#include "sys/signal_stack.h"

LARGE static char main_signal_stack[SIGNAL_STACK_BYTES];
static bool started;
static signals_handler *handlers[RECORD_SIGNAL_END - RECORD_SIGNAL_TICK];

// What the target believes RECORD_SIGNAL's disposition to be. Signals that aren't ours go there.
static struct sigaction target_action;
static sighandler_t crash_handler;
// The same for SIGSEGV, while there is a fault_handler.
LARGE static struct sigaction target_fault_action;
static signals_fault_handler *fault_handler;

static bool has_handler(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

void signals_on(enum record_signal value, signals_handler *handler) {
    handlers[value - RECORD_SIGNAL_TICK] = handler;
}

siginfo_t signals_info(enum record_signal value) {
    siginfo_t info = {.si_signo = RECORD_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_int = (int)value;
    return info;
}

bool signals_send(pid_t thread, enum record_signal value) {
    siginfo_t info = signals_info(value);
    return KERNEL_CALL(SYS_rt_tgsigqueueinfo, kernel_process_id(), thread, RECORD_SIGNAL,
                       (long)&info) == 0;
}

static struct sigaction *believed_action(int number) {
    return number == RECORD_SIGNAL ? &target_action : &target_fault_action;
}

static void pass_to_target(int number, siginfo_t *info, void *context) {
    struct sigaction action = *believed_action(number);
    if (!has_handler(&action))
        return;
    if (action.sa_flags & SA_RESETHAND)
        believed_action(number)->sa_handler = SIG_DFL;
    sigorset(&action.sa_mask, &action.sa_mask, &((ucontext_t *)context)->uc_sigmask);
    if (!(action.sa_flags & SA_NODEFER))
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
    if (handlers[value - RECORD_SIGNAL_TICK])
        handlers[value - RECORD_SIGNAL_TICK](info);
    errno = saved_errno;
}

// A system call that the signal interrupts is restarted, unless the target's handler wants EINTR.
static int install_handler(struct sigaction *old) {
    bool restarts = !has_handler(&target_action) || (target_action.sa_flags & SA_RESTART);
    struct sigaction action = {.sa_sigaction = handle,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | (restarts ? SA_RESTART : 0)};
    sigfillset(&action.sa_mask);
    return kernel_sigaction(RECORD_SIGNAL, &action, old);
}

static void install(void) {
    // A tick must not overflow a stack that the target has nearly, but not quite, used up.
    signal_stack_offer(main_signal_stack);
    install_handler(&target_action);
    if (has_handler(&target_action))
        install_handler(NULL);
    started = true;
}

void signals_start(void) {
    static atomic_flag is_claimed = ATOMIC_FLAG_INIT;
    static THREAD_LOCAL bool is_unblocked;
    if (is_unblocked)
        return;
    if (!atomic_flag_test_and_set(&is_claimed))
        install();
    kernel_mask_signals(SIG_UNBLOCK, KERNEL_SIGNAL_BIT(RECORD_SIGNAL));
    is_unblocked = true;
}

bool signals_can_arrive(void) {
    struct sigaction action;
    return kernel_sigaction(RECORD_SIGNAL, NULL, &action) == 0 && action.sa_sigaction == handle &&
           !(kernel_mask_signals(SIG_BLOCK, 0) & KERNEL_SIGNAL_BIT(RECORD_SIGNAL));
}

static bool is_caught_crash(int number) {
    return crash_handler && (number == SIGSEGV || number == SIGBUS || number == SIGILL ||
                             number == SIGFPE || number == SIGABRT || number == SIGTRAP);
}

void signals_catch_crashes(sighandler_t handler) {
    crash_handler = handler;
    struct sigaction old;
    for (int number = 1; number <= SIGSEGV; number++)
        if (is_caught_crash(number) && kernel_sigaction(number, NULL, &old) == 0 &&
            old.sa_handler == SIG_DFL)
            signals_set_action(number, &old, NULL);
}

// Whether our handler stays in front of whatever the target sets.
static bool is_taken_over(int number) {
    return number == RECORD_SIGNAL ? started : number == SIGSEGV && fault_handler;
}

bool signals_is_disguised(int number) {
    return is_taken_over(number) || is_caught_crash(number);
}

uint64_t signals_kept_unblocked(void) {
    return (started ? KERNEL_SIGNAL_BIT(RECORD_SIGNAL) : 0) |
           (signals_is_disguised(SIGSEGV) ? KERNEL_SIGNAL_BIT(SIGSEGV) : 0);
}

const sigset_t *signals_without_ours(const sigset_t *set, sigset_t *copy) {
    if (!set || !started)
        return set;
    *copy = *set;
    sigdelset(copy, RECORD_SIGNAL);
    if (signals_is_disguised(SIGSEGV))
        sigdelset(copy, SIGSEGV);
    return copy;
}

// Runtimes install their own handler only over the default, or chain to the one that they find.
static int set_crash_action(int number, const struct sigaction *action, struct sigaction *old) {
    struct sigaction ours = {.sa_handler = crash_handler,
                             .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)};
    int result =
        NEXT(sigaction)(number, action && action->sa_handler == SIG_DFL ? &ours : action, old);
    if (result == 0 && old && old->sa_handler == crash_handler)
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    return result;
}

static uintptr_t stack_pointer_in(const ucontext_t *context) {
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
#elif defined(__i386__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_ESP];
#elif defined(__aarch64__)
    return context->uc_mcontext.sp;
#else
    return 0;
#endif
}

COLD static void handle_fault(int number, siginfo_t *info, void *context) {
    int saved_errno = errno;
    bool is_ours = (info->si_code == SEGV_ACCERR || info->si_code == SEGV_MAPERR) &&
                   fault_handler((uintptr_t)info->si_addr, stack_pointer_in(context),
                                 info->si_code == SEGV_ACCERR);
    errno = saved_errno;
    if (is_ours)
        return;
    if (has_handler(&target_fault_action)) {
        pass_to_target(number, info, context);
    } else if (target_fault_action.sa_handler == SIG_DFL || info->si_code > 0) {
        // A fault comes again as this returns, and then meets the default action.
        set_crash_action(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        if (info->si_code <= 0 || info->si_code == SI_KERNEL)
            KERNEL_CALL(SYS_tgkill, kernel_process_id(), kernel_thread_id(), number);
    }
}

void signals_watch_faults(signals_fault_handler *handler) {
    struct sigaction action = {.sa_sigaction = handle_fault,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&action.sa_mask);
    fault_handler = handler;
    NEXT(__sigaction)(SIGSEGV, &action, &target_fault_action);
    if (target_fault_action.sa_handler == crash_handler)
        target_fault_action = (struct sigaction){.sa_handler = SIG_DFL};
    kernel_mask_signals(SIG_UNBLOCK, KERNEL_SIGNAL_BIT(SIGSEGV));
}

// The child of vfork has dispositions of its own, but shares our variables with its parent.
static int set_believed_action(int number, const struct sigaction *action, struct sigaction *old) {
    if (old)
        *old = *believed_action(number);
    if (!action)
        return 0;
    if (forks_is_borrowing())
        return NEXT(sigaction)(number, action, NULL);
    *believed_action(number) = *action;
    if (number == RECORD_SIGNAL)
        install_handler(NULL);
    return 0;
}

int signals_set_action(int number, const struct sigaction *action, struct sigaction *old) {
    struct sigaction copy;
    if (action && started) {
        copy = *action;
        signals_without_ours(&action->sa_mask, &copy.sa_mask);
        action = &copy;
    }
    return !signals_is_disguised(number) ? NEXT(sigaction)(number, action, old)
           : is_taken_over(number)       ? set_believed_action(number, action, old)
                                         : set_crash_action(number, action, old);
}

bool signals_target_handles(int number) {
    struct sigaction action;
    return kernel_sigaction(number, NULL, &action) == 0 && has_handler(&action) &&
           action.sa_handler != crash_handler;
}

void signals_seize(int number, sighandler_t handler) {
    int flags = number == SIGSEGV ? SA_ONSTACK : 0;
    kernel_sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    kernel_mask_signals(SIG_UNBLOCK, KERNEL_SIGNAL_BIT(number));
}

void signals_abort(void) {
    signals_seize(SIGABRT, SIG_DFL);
    // Where a seccomp filter forbids that, a fuzzer must still see a crash.
    if (KERNEL_CALL(SYS_tgkill, kernel_process_id(), kernel_thread_id(), SIGABRT) != 0)
        __builtin_trap();
    kernel_exit(128 + SIGABRT); // process 1 of a container can't be signalled
}
