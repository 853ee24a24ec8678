// The calls that AFL++'s persistent loop makes between two iterations.
#include "hooks/hook_loop.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "engines/afl/loop.h"
#include "sys/next.h"

// AFL++ 4 stops the process. When raise returns, the next input is in place.
EXPORT int raise(int number) {
    if (number != SIGSTOP || !loop_is_caller((uintptr_t)__builtin_return_address(0)) ||
        !loop_end_iteration(NULL))
        return NEXT(raise)(number);
    int result = NEXT(raise)(number);
    loop_begin_iteration();
    return result;
}

// AFL++ 5 wakes the fuzzer and then waits, unless the next input is there already. We can't tell
// after the wake whether a wait will follow, so an iteration begins after the wake. If a wait does
// follow, it cancels that iteration and begins another.
long hook_loop_futex(long word, long operation, long value, long timeout, long other_word,
                     long mask) {
    bool is_boundary = (operation & FUTEX_CMD_MASK) == FUTEX_WAKE
                           ? loop_end_iteration((_Atomic uint32_t *)word)
                           : loop_cancel_iteration();
    long result = NEXT(syscall)(SYS_futex, word, operation, value, timeout, other_word, mask);
    if (is_boundary)
        loop_begin_iteration();
    return result;
}
