// The word through which AFL++ 5 and its persistent harness take turns.
//
// The harness writes "done" there before it makes the call that shows us the boundary. A fuzzer
// that isn't asleep may see that at once and go on, and would then blame a crash on its next input.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum afl_futex_state { AFL_FUTEX_IDLE, AFL_FUTEX_RUN, AFL_FUTEX_DONE };

// Takes "done" back. Returns whether the fuzzer is still waiting for this iteration.
bool afl_futex_hold(_Atomic uint32_t *word);
// Says "done" again, if it was taken back and the fuzzer hasn't gone on.
void afl_futex_release(_Atomic uint32_t *word);
