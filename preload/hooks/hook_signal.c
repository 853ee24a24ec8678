// Keeps a target that blocks, ignores, resets or waits for all signals from taking ours.
// One that gets past these hooks is still judged when its execution ends.
#include "sys/kernel.h"
#include "sys/signal_stack.h"
#include "sys/signals.h"

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    return signals_set_action(number, action, old);
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags) {
    struct sigaction old;
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags};
    return signals_set_action(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

EXPORT sighandler_t signal(int number, sighandler_t handler) {
    return signals_is_disguised(number) ? set_handler(number, handler, SA_RESTART)
                                        : NEXT(signal)(number, handler);
}

// What `signal` means in a program compiled as strict ISO C.
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return signals_is_disguised(number) ? set_handler(number, handler, SA_RESETHAND | SA_NODEFER)
                                        : NEXT(__sysv_signal)(number, handler);
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
    sigset_t copy;
    return NEXT(sigprocmask)(how, how == SIG_UNBLOCK ? set : signals_without_ours(set, &copy), old);
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    sigset_t copy;
    return NEXT(pthread_sigmask)(how, how == SIG_UNBLOCK ? set : signals_without_ours(set, &copy),
                                 old);
}

EXPORT int sigwait(const sigset_t *set, int *number) {
    sigset_t copy;
    return NEXT(sigwait)(signals_without_ours(set, &copy), number);
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info) {
    sigset_t copy;
    return NEXT(sigwaitinfo)(signals_without_ours(set, &copy), info);
}

EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout) {
    sigset_t copy;
    return NEXT(sigtimedwait)(signals_without_ours(set, &copy), info, timeout);
}

EXPORT int signalfd(int fd, const sigset_t *set, int flags) {
    sigset_t copy;
    return NEXT(signalfd)(fd, signals_without_ours(set, &copy), flags);
}

// Without a stack for signals, a thread that runs out of stack dies with no report.
EXPORT int sigaltstack(const stack_t *stack, stack_t *old) {
    int result = NEXT(sigaltstack)(stack, old);
    if (result == 0 && stack && signals_is_disguised(SIGSEGV))
        signal_stack_restore();
    return result;
}

// The older interfaces. libc builds them on its internal calls, which bypass the hooks above.

EXPORT sighandler_t bsd_signal(int number, sighandler_t handler);
EXPORT sighandler_t bsd_signal(int number, sighandler_t handler) {
    return signal(number, handler);
}

EXPORT sighandler_t ssignal(int number, sighandler_t handler) {
    return signal(number, handler);
}

EXPORT sighandler_t sysv_signal(int number, sighandler_t handler) {
    return __sysv_signal(number, handler);
}

EXPORT int sigignore(int number) {
    return set_handler(number, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

// Returns 1 if the signal was blocked before, 0 if it wasn't, and -1 for a bad number.
static int mask_one(int how, int number) {
    sigset_t set;
    sigset_t old;
    sigemptyset(&set);
    if (sigaddset(&set, number) != 0 || sigprocmask(how, &set, &old) != 0)
        return -1;
    return sigismember(&old, number);
}

EXPORT int sighold(int number) {
    return mask_one(SIG_BLOCK, number) < 0 ? -1 : 0;
}

EXPORT sighandler_t sigset(int number, sighandler_t handler) {
    struct sigaction old;
    struct sigaction action = {.sa_handler = handler};
    bool holds = handler == SIG_HOLD;
    if (signals_set_action(number, holds ? NULL : &action, &old) != 0)
        return SIG_ERR;
    return mask_one(holds ? SIG_BLOCK : SIG_UNBLOCK, number) ? SIG_HOLD : old.sa_handler;
}

static int mask_first_32(int how, int mask) {
    uint64_t libcs = KERNEL_SIGNAL_BIT(32);
    return (int)kernel_mask_signals(how, (unsigned)mask & ~(signals_kept_unblocked() | libcs));
}

EXPORT int sigblock(int mask) {
    return mask_first_32(SIG_BLOCK, mask);
}

EXPORT int sigsetmask(int mask) {
    return mask_first_32(SIG_SETMASK, mask);
}
