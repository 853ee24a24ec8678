// syscall and prctl: the few system calls that matter to us when a target makes them by number.
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include "budget/execution.h"
#include "engines/afl/loop.h"
#include "hooks/hook_loop.h"
#include "hooks/hook_spawn.h"
#include "sys/forks.h"
#include "sys/next.h"
#include "sys/seccomp.h"
#include "sys/stack.h"

#define ARGUMENTS long a, long b, long c, long d, long e, long f

// Whatever the library will need from the kernel, it takes now. `program` is NULL for strict mode.
static void prepare_for_filter(const struct sock_fprog *program) {
    execution_prepare_for_filter(program);
    stack_warm_up();
    seccomp_add_filter(program);
}

// Libraries test for seccomp with calls that are sure to fail: strict mode with flags, or a filter
// that is NULL. Those install nothing, and are ignored here.
COLD static void look_at_seccomp(long operation, long flags, long program) {
    if (operation == SECCOMP_SET_MODE_STRICT && !flags && !program)
        prepare_for_filter(NULL);
    else if (operation == SECCOMP_SET_MODE_FILTER && program &&
             ((const struct sock_fprog *)program)->filter)
        prepare_for_filter((const struct sock_fprog *)program);
}

static void look_at_prctl(long option, long mode, long program) {
    if (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_STRICT)
        look_at_seccomp(SECCOMP_SET_MODE_STRICT, 0, 0);
    else if (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_FILTER)
        look_at_seccomp(SECCOMP_SET_MODE_FILTER, 0, program);
}

COLD static long fork_by_number(long number, ARGUMENTS) {
    forks_prepare();
    long child = NEXT(syscall)(number, a, b, c, d, e, f);
    if (child == 0)
        forks_enter_child();
    return child;
}

static bool is_fork(long number, long flags, long stack) {
#ifdef SYS_fork
    if (number == SYS_fork)
        return true;
#endif
    return number == SYS_clone && !(flags & (CLONE_VM | CLONE_SETTLS)) && !stack;
}

// Both are declared with all their arguments, not as variadic, so that passing them on is a jump.
EXPORT long hook_syscall(long number, ARGUMENTS) __asm__("syscall");
EXPORT long hook_syscall(long number, ARGUMENTS) {
    if (number == SYS_futex && loop_is_futex((uintptr_t)__builtin_return_address(0), (uintptr_t)a))
        return hook_loop_futex(a, b, c, d, e, f);
    if (is_fork(number, a, b))
        return fork_by_number(number, a, b, c, d, e, f);
    if (number == SYS_execve)
        return hook_spawn_exec((const char *)a, (char **)b, (char **)c);
    if (number == SYS_execveat)
        return hook_spawn_exec_at((int)a, (const char *)b, (char **)c, (char **)d, (int)e);
    // An int that is passed to a variadic function may come with garbage above it.
    if (number == SYS_seccomp)
        look_at_seccomp((int)a, (int)b, c);
    if (number == SYS_prctl)
        look_at_prctl((int)a, (int)b, c);
    return NEXT(syscall)(number, a, b, c, d, e, f);
}

EXPORT int hook_prctl(int option, long a, long b, long c, long d) __asm__("prctl");
EXPORT int hook_prctl(int option, long a, long b, long c, long d) {
    look_at_prctl(option, (int)a, b);
    return NEXT(prctl)(option, a, b, c, d);
}
