// The calls that AFL++'s persistent loop makes between two iterations.
#include <linux/futex.h>
#include <sys/syscall.h>

#include "execution.h"
#include "loop.h"
#include "next.h"

// AFL++ 4 stops the process. When raise returns, the next input is in place.
EXPORT int raise(int number) {
    if (number != SIGSTOP || !loop_is_caller((uintptr_t)__builtin_return_address(0)) ||
        !execution_end_iteration())
        return NEXT(raise)(number);
    int result = NEXT(raise)(number);
    execution_begin_iteration();
    return result;
}

// AFL++ 5 wakes the fuzzer and then waits, unless the next input is there already. As nobody can
// tell after the wake whether a wait will follow, an iteration begins after either.
__attribute__((noinline)) static long futex_of_loop(long word, long operation, long value,
                                                    long timeout, long other_word, long mask) {
    bool is_boundary = (operation & FUTEX_CMD_MASK) == FUTEX_WAKE ? execution_end_iteration()
                                                                  : execution_cancel_iteration();
    long result = NEXT(syscall)(SYS_futex, word, operation, value, timeout, other_word, mask);
    if (is_boundary)
        execution_begin_iteration();
    return result;
}

// Declared with all six arguments, not as variadic, so that passing them on is a jump.
EXPORT long hook_syscall(long number, long a, long b, long c, long d, long e,
                         long f) __asm__("syscall");
EXPORT long hook_syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number == SYS_futex && loop_is_futex((uintptr_t)__builtin_return_address(0), (uintptr_t)a))
        return futex_of_loop(a, b, c, d, e, f);
    return NEXT(syscall)(number, a, b, c, d, e, f);
}
