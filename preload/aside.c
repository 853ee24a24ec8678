// Runs delicate work apart from the target.
#include "aside.h"

#include <alloca.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "core/units.h"
#include "next.h"

// The process id above the thread id of whoever is aside. A child shares or copies this
// word, so a claim from another process counts as none.
static _Atomic uint64_t claim;
LARGE static _Alignas(16) char own_stack[64 * 1024];

static uint64_t this_thread(void) {
    return (uint64_t)getpid() << 32 | (uint64_t)NEXT(syscall)(SYS_gettid);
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
        NEXT(syscall)(SYS_nanosleep, &(struct timespec){.tv_nsec = (long)UNITS_MS}, NULL);
    }
}

void aside_wait(void) {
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

bool aside_run(bool (*work)(const void *), const void *argument) {
    // The kernel's own 64-bit masks: glibc's would take 256 bytes of the target's stack.
    uint64_t all = UINT64_MAX;
    uint64_t mask;
    NEXT(syscall)(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    bool result = false;
    if (take_claim()) {
        result = on_own_stack(work, argument);
        claim = 0;
    }
    NEXT(syscall)(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return result;
}
