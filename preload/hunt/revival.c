// Gives a forked child the threads that its parent had.
#include "hunt/revival.h"

#include <linux/futex.h>

#include "sys/kernel.h"
#include "sys/proc.h"
#include "sys/signals.h"

#define THREADS_MAX 256
#define ANSWER_MS 2000
#define STACK_GAP 1024 // for the calls that a parked thread is in

static struct parked {
    void *registers[5]; // as __builtin_setjmp keeps them
    char *frame;
    void *storage;
    pid_t *id_word; // which the kernel clears as the thread ends, for pthread_join
} parked[THREADS_MAX] LARGE;
static _Atomic unsigned claimed;
static _Atomic unsigned ready;

// Elsewhere the kernel wants a descriptor of the storage, and not its address.
static void *own_storage(void) {
    void *storage = NULL;
#if defined(__x86_64__)
    __asm__("mov %%fs:0, %0" : "=r"(storage));
#endif
    return storage;
}

static void park(const siginfo_t *info) {
    static uint32_t never;
    (void)info;
    struct parked *own = &parked[claimed++ % THREADS_MAX];
    own->frame = __builtin_frame_address(0);
    own->storage = own_storage();
    if (KERNEL_CALL(SYS_prctl, PR_GET_TID_ADDRESS, (long)&own->id_word) != 0 || !own->storage)
        return;
    if (__builtin_setjmp(own->registers))
        return;
    ready++;
    for (;;)
        KERNEL_CALL(SYS_futex, (long)&never, FUTEX_WAIT_PRIVATE, 0);
}

void revival_offer(void) {
    signals_on(RECORD_SIGNAL_PARK, park);
}

static void ask_to_park(pid_t thread, void *asked) {
    *(unsigned *)asked += signals_send(thread, RECORD_SIGNAL_PARK);
}

bool revival_park(void) {
    unsigned asked = 0;
    proc_each_other_thread(ask_to_park, &asked);
    for (int waited_ms = 0; ready < asked && waited_ms < ANSWER_MS; waited_ms++)
        kernel_sleep_a_millisecond();
    return ready == asked && asked <= THREADS_MAX;
}

static int resume(void *thread) {
    __builtin_longjmp(((struct parked *)thread)->registers, 1);
}

bool revival_wake(void) {
    int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                CLONE_SETTLS | CLONE_CHILD_CLEARTID;
    for (struct parked *thread = parked; thread < parked + ready; thread++)
        if (NEXT(clone)(resume, thread->frame - STACK_GAP, flags, thread, NULL, thread->storage,
                        thread->id_word) < 0)
            return false;
    return true;
}
