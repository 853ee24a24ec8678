// The ways to make a process that don't run fork's handlers, and the ways to end one that don't run
// our destructor.
#include <stdarg.h>

#include "budget/execution.h"
#include "process/supervisor.h"
#include "sys/forks.h"
#include "sys/kernel.h"
#include "sys/next.h"

// This must compile to a jump: the child of vfork would overwrite a frame of ours.
EXPORT pid_t vfork(void) {
    execution_prepare_child();
    pid_t (*next_vfork)(void) = NEXT(vfork);
    return next_vfork();
}

// New in glibc 2.34.
EXPORT pid_t _Fork(void) {
    if (!NEXT(_Fork))
        return fork();
    forks_prepare();
    pid_t child = NEXT(_Fork)();
    if (child == 0)
        forks_enter_child();
    return child;
}

struct clone_start {
    int (*function)(void *);
    void *argument;
};

// The child has a copy of its parent's stack, and so of `start`.
static int run_clone(void *argument) {
    const struct clone_start *start = argument;
    forks_enter_child();
    int status = start->function(start->argument);
    execution_finish();
    return status;
}

EXPORT int clone(int (*function)(void *), void *stack, int flags, void *argument, ...) {
    va_list rest;
    va_start(rest, argument);
    pid_t *parent_id = va_arg(rest, pid_t *);
    void *thread_variables = va_arg(rest, void *);
    pid_t *child_id = va_arg(rest, pid_t *);
    va_end(rest);
    if (!function || (flags & (CLONE_VM | CLONE_SETTLS))) {
        execution_prepare_child();
        return NEXT(clone)(function, stack, flags, argument, parent_id, thread_variables, child_id);
    }
    forks_prepare();
    return NEXT(clone)(run_clone, stack, flags, &(struct clone_start){function, argument},
                       parent_id, thread_variables, child_id);
}

EXPORT void _exit(int status) {
    execution_finish_abruptly();
    kernel_exit(status);
}

EXPORT void _Exit(int status) {
    execution_finish_abruptly();
    kernel_exit(status);
}

EXPORT void quick_exit(int status) {
    execution_finish_abruptly();
    NEXT(quick_exit)(status);
    __builtin_unreachable();
}

// A program that is killed before the library starts in it never answers the command line, and must
// not be taken for one that can't be guarded.
static void note_signal(int number) {
    if (supervisor_record && number && number != SIGCONT)
        supervisor_record->has_signalled = true;
}

EXPORT int kill(pid_t pid, int number) {
    note_signal(number);
    return NEXT(kill)(pid, number);
}

EXPORT int killpg(pid_t group, int number) {
    note_signal(number);
    return NEXT(killpg)(group, number);
}
