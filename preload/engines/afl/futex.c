// The word through which AFL++ 5 and its persistent harness take turns.
#include "engines/afl/futex.h"

#include <linux/futex.h>

#include "sys/kernel.h"

static bool replace(_Atomic uint32_t *word, uint32_t expected, uint32_t value) {
    return atomic_compare_exchange_strong(word, &expected, value);
}

// A fuzzer that has gone on to the next input writes "run" before it next sleeps. So if FUTEX_WAKE
// finds it asleep while the word still says "idle", it has not seen "done".
bool afl_futex_hold(_Atomic uint32_t *word) {
    replace(word, AFL_FUTEX_DONE, AFL_FUTEX_IDLE);
    while (*word == AFL_FUTEX_IDLE) {
        if (KERNEL_CALL(SYS_futex, (long)word, FUTEX_WAKE, 1))
            return *word == AFL_FUTEX_IDLE;
        kernel_sleep_a_millisecond();
    }
    return false;
}

void afl_futex_release(_Atomic uint32_t *word) {
    if (*word == AFL_FUTEX_IDLE)
        replace(word, AFL_FUTEX_IDLE, AFL_FUTEX_DONE);
}
