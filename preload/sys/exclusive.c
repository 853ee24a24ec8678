// Runs delicate work one thread at a time.
#include "sys/exclusive.h"

#include <alloca.h>
#include <stdatomic.h>
#include <stdint.h>

#include "sys/kernel.h"
#include "sys/next.h"

// The lock. It is 0, or has the holder's process id in its upper half and a number for its thread
// in the lower. A child shares or copies this word, so a claim from another process counts as none.
static _Atomic uint64_t claim;
LARGE static _Alignas(16) char own_stack[64 * 1024];

// A thread is known by where its variables lie, which takes no system call.
static uint64_t this_thread(void) {
    static THREAD_LOCAL char here;
    return (uint64_t)kernel_process_id() << 32 | (uint32_t)((uintptr_t)&here >> 6);
}

// Returns false if this thread has it already: the unwinder may allocate.
static bool take_claim(void) {
    uint64_t self = this_thread();
    for (;;) {
        uint64_t holder = claim;
        if (holder == self)
            return false;
        if (holder >> 32 != self >> 32 && atomic_compare_exchange_strong(&claim, &holder, self))
            return true;
        kernel_sleep_a_millisecond();
    }
}

void exclusive_wait(void) {
    if (claim && take_claim())
        claim = 0;
}

// The target's stack may be nearly spent. An alloca of the distance moves the stack pointer to
// ours, on any architecture, and the frame pointer still leads the unwinder back.
__attribute__((noinline)) static bool on_own_stack(bool (*work)(const void *),
                                                   const void *argument) {
    uintptr_t top = (uintptr_t)own_stack + sizeof own_stack - 256;
    void *volatile moved = alloca((uintptr_t)__builtin_frame_address(0) - top);
    bool (*volatile not_inlined)(const void *) = work;
    bool result = not_inlined(argument);
    (void)moved;
    return result;
}

// SIGSEGV stays unblocked. Otherwise, running into a stack's guard on the way to our own stack
// would kill the process without a report.
bool exclusive_run(bool (*work)(const void *), const void *argument) {
    uint64_t mask = kernel_mask_signals(SIG_SETMASK, ~KERNEL_SIGNAL_BIT(SIGSEGV));
    bool result = false;
    if (take_claim()) {
        result = on_own_stack(work, argument);
        claim = 0;
    }
    kernel_mask_signals(SIG_SETMASK, mask);
    return result;
}
