// Keeps a target that blocks, ignores, resets or waits for all signals from taking ours.
#include "signals.h"

// Returns `set`, or a copy without our signal.
static const sigset_t *without_ours(const sigset_t *set, sigset_t *copy) {
    if (!set || !signals_are_started() || !sigismember(set, RECORD_SIGNAL))
        return set;
    *copy = *set;
    sigdelset(copy, RECORD_SIGNAL);
    return copy;
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    struct sigaction copy;
    if (action && signals_are_started()) {
        copy = *action;
        sigdelset(&copy.sa_mask, RECORD_SIGNAL);
        action = &copy;
    }
    if (number != RECORD_SIGNAL || !signals_are_started())
        return NEXT(sigaction)(number, action, old);
    if (old)
        *old = signals_target_action;
    if (action)
        signals_target_action = *action;
    return 0;
}

static sighandler_t replace_target_handler(sighandler_t handler, int flags) {
    sighandler_t old = signals_target_action.sa_handler;
    signals_target_action = (struct sigaction){.sa_handler = handler, .sa_flags = flags};
    return old;
}

EXPORT sighandler_t signal(int number, sighandler_t handler) {
    return number == RECORD_SIGNAL && signals_are_started()
               ? replace_target_handler(handler, SA_RESTART)
               : NEXT(signal)(number, handler);
}

// What `signal` means in a program compiled as strict ISO C.
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return number == RECORD_SIGNAL && signals_are_started()
               ? replace_target_handler(handler, (int)SA_RESETHAND)
               : NEXT(__sysv_signal)(number, handler);
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
    sigset_t copy;
    return NEXT(sigprocmask)(how, how == SIG_UNBLOCK ? set : without_ours(set, &copy), old);
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    sigset_t copy;
    return NEXT(pthread_sigmask)(how, how == SIG_UNBLOCK ? set : without_ours(set, &copy), old);
}

EXPORT int sigwait(const sigset_t *set, int *number) {
    sigset_t copy;
    return NEXT(sigwait)(without_ours(set, &copy), number);
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info) {
    sigset_t copy;
    return NEXT(sigwaitinfo)(without_ours(set, &copy), info);
}

EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout) {
    sigset_t copy;
    return NEXT(sigtimedwait)(without_ours(set, &copy), info, timeout);
}

EXPORT int signalfd(int fd, const sigset_t *set, int flags) {
    sigset_t copy;
    return NEXT(signalfd)(fd, without_ours(set, &copy), flags);
}
