// The target's threads, with their stacks for signals and their guards.
#include "process/threads.h"

#include <errno.h>
#include <linux/futex.h>

#include "core/budget.h"
#include "core/record.h"
#include "process/config.h"
#include "process/output.h"
#include "process/stopwatch.h"
#include "sys/exclusive.h"
#include "sys/forks.h"
#include "sys/kernel.h"
#include "sys/next.h"
#include "sys/signal_stack.h"

// glibc calls the destructors of a thread's keys in up to four rounds. Ours waits until the third,
// because other destructors are the target's code and need the guard too. It can't wait longer: in
// the fourth, a sanitizer's frees whatever stack for signals it finds.
#define LAST_EXIT_ROUND 3

enum guard { GUARD_NONE, GUARD_WANTED, GUARD_SET };

// Each lies just above its stack for signals. They are reused and never freed, so that a signal
// handler can walk the list.
struct thread {
    struct thread *next;
    _Atomic bool is_taken;
    _Atomic uint32_t may_run;
    void *function;
    void *argument;
    unsigned exit_round;
    atomic_flag is_changing; // so that no guard is set on a stack that is being given back
    _Atomic bool has_area;
    _Atomic enum guard guard;
    struct stack_area area;
};

LARGE static struct thread main_thread;
static struct thread *_Atomic threads = &main_thread;
static _Atomic int spare_count; // of those that aren't taken
static THREAD_LOCAL struct thread *own;
static pthread_key_t exit_key;
static bool has_exit_key;

bool threads_survive_fork;

static uint64_t limit = BUDGET_NONE;
static bool is_measuring;
static _Atomic bool is_guard_missing;
static _Atomic uint64_t deepest_ended;

#define EACH_AREA(thread)                                                                 \
    for (struct thread *thread = threads; thread; (thread) = (thread)->next) /* NOLINT */ \
        if ((thread)->has_area)

static void warn_of_unseen_thread(void) {
    output_warn(OUTPUT_NO_GUARD, "the stack of a thread of %s is NOT limited (errno %u)",
                config->what, (unsigned)errno);
}

// If `is_changing` is taken, the thread is setting its own guard or is ending, so there is nothing
// to do.
static void set_guard(struct thread *thread) {
    if (limit == BUDGET_NONE || atomic_flag_test_and_set(&thread->is_changing))
        return;
    if (thread->has_area && thread->guard == GUARD_WANTED) {
        thread->guard = stack_area_reaches(&thread->area, limit) ? GUARD_SET : GUARD_NONE;
        if (thread->guard == GUARD_SET && !stack_area_guard(&thread->area, limit)) {
            thread->guard = GUARD_NONE;
            warn_of_unseen_thread();
        }
    }
    atomic_flag_clear(&thread->is_changing);
}

static void set_guards(void) {
    EACH_AREA (thread)
        set_guard(thread);
}

// A guard ends at a page's edge, so a guarded thread may have touched a little more than the limit.
static uint64_t depth_of(const struct thread *thread) {
    uint64_t depth = thread->area.top - stack_area_lowest_touched(&thread->area);
    return thread->guard == GUARD_SET ? budget_min(depth, limit) : depth;
}

// Measuring is our work, so its time isn't the target's.
static void note_last_depth(const struct thread *thread) {
    uint64_t since_ns = kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    record_raise(&deepest_ended, depth_of(thread));
    stopwatch_leave_out(since_ns);
}

static void drop_area(struct thread *thread) {
    if (thread->has_area && thread->guard == GUARD_SET)
        stack_area_unguard(&thread->area, limit);
    thread->has_area = false;
    atomic_flag_clear(&thread->is_changing);
}

void threads_give_back(struct thread *thread) {
    spare_count += atomic_exchange(&thread->is_taken, false);
}

static void end_thread(void *argument) {
    struct thread *thread = argument;
    if (++thread->exit_round < LAST_EXIT_ROUND) {
        pthread_setspecific(exit_key, thread);
        return;
    }
    if (thread->has_area && is_measuring)
        note_last_depth(thread);
    while (atomic_flag_test_and_set(&thread->is_changing))
        kernel_sleep_a_millisecond();
    drop_area(thread);
    own = NULL;
    if (signal_stack_withdraw())
        threads_give_back(thread);
}

// A forked child has only one thread. libc will reuse the stacks of the others, so their guards
// must go.
static void enter_child(void) {
    for (struct thread *thread = threads; thread; thread = thread->next) {
        atomic_flag_clear(&thread->is_changing);
        if (thread != own && thread != &main_thread && !threads_survive_fork) {
            drop_area(thread);
            threads_give_back(thread);
        }
    }
}

static bool make_exit_key(const void *unused) {
    (void)unused;
    if (!has_exit_key && pthread_key_create(&exit_key, end_thread) == 0) {
        forks_watch(NULL, enter_child);
        has_exit_key = true;
    }
    return has_exit_key;
}

static struct thread *take_thread(void) {
    for (struct thread *thread = threads; spare_count > 0 && thread != &main_thread;
         thread = thread->next)
        if (!thread->is_taken && !atomic_exchange(&thread->is_taken, true)) {
            spare_count--;
            return thread;
        }
    uint64_t since_ns = kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    char *memory =
        NEXT(mmap)(NULL, SIGNAL_STACK_BYTES + sizeof(struct thread), PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    struct thread *thread = (struct thread *)(memory + SIGNAL_STACK_BYTES);
    thread->is_taken = true;
    thread->next = threads;
    while (!atomic_compare_exchange_weak(&threads, &thread->next, thread))
        continue;
    stopwatch_leave_out(since_ns);
    return thread;
}

struct thread *threads_prepare(void *function, void *argument, bool waits) {
    struct thread *thread =
        has_exit_key || exclusive_run(make_exit_key, NULL) ? take_thread() : NULL;
    if (thread) {
        thread->may_run = !waits;
        thread->area.low = 0;
        thread->exit_round = 0;
        thread->function = function;
        thread->argument = argument;
    } else if (limit != BUDGET_NONE) {
        warn_of_unseen_thread();
    }
    return thread;
}

void threads_let_run(struct thread *thread, uintptr_t low) {
    thread->area.low = low;
    thread->may_run = true;
    KERNEL_CALL(SYS_futex, (long)&thread->may_run, FUTEX_WAKE_PRIVATE, 1);
}

// A sanitizer may not know of this thread yet, so nothing that it intercepts is called.
static void begin_thread(struct thread *thread, void *frame) {
    while (!thread->may_run)
        KERNEL_CALL(SYS_futex, (long)&thread->may_run, FUTEX_WAIT_PRIVATE, false);
    own = thread;
    pthread_setspecific(exit_key, thread);
    signal_stack_offer((char *)thread - SIGNAL_STACK_BYTES);
    kernel_mask_signals(SIG_UNBLOCK, KERNEL_SIGNAL_BIT(SIGSEGV));
    if (thread->area.low) {
        thread->area.top = (uintptr_t)frame;
        if (is_measuring)
            stack_area_clear(&thread->area);
        thread->guard = GUARD_WANTED;
        thread->has_area = true;
        set_guard(thread);
    }
    errno = 0;
}

void *threads_run(void *thread) {
    begin_thread(thread, __builtin_frame_address(0));
    return ((void *(*)(void *))own->function)(own->argument);
}

int threads_run_c11(void *thread) {
    begin_thread(thread, __builtin_frame_address(0));
    return ((int (*)(void *))own->function)(own->argument);
}

// Only the main thread can give itself a stack for signals, which a guard needs.
void threads_limit(uint64_t depth, bool measures) {
    limit = depth;
    is_measuring = measures;
    if (!own && kernel_thread_id() == kernel_process_id()) {
        own = &main_thread;
        own->area = stack_area_of_main();
        own->guard = GUARD_WANTED;
        own->has_area = true;
    }
    set_guards();
}

struct thread *threads_guarded_at(uintptr_t address, bool is_protected) {
    EACH_AREA (thread)
        if ((is_protected ? thread->guard != GUARD_NONE : thread->guard == GUARD_SET) &&
            address < budget_subtract(thread->area.top, limit) &&
            stack_area_holds(&thread->area, address))
            return thread;
    return NULL;
}

bool threads_lift_guard(struct thread *thread) {
    if (!stack_area_unguard(&thread->area, limit))
        return false;
    thread->guard = GUARD_WANTED;
    is_guard_missing = true;
    return true;
}

void threads_restore_guards(void) {
    if (is_guard_missing && atomic_exchange(&is_guard_missing, false))
        set_guards();
}

const struct stack_area *threads_own_area(void) {
    return own && own->has_area ? &own->area : NULL;
}

bool threads_is_own_guarded(void) {
    return own && own->has_area && own->guard != GUARD_NONE;
}

uint64_t threads_deepest(void) {
    uint64_t deepest = deepest_ended;
    EACH_AREA (thread)
        deepest = budget_max(deepest, depth_of(thread));
    return deepest;
}

void threads_reset_deepest(uint64_t depth) {
    deepest_ended = depth;
    if (is_measuring && threads_own_area())
        stack_area_clear(&own->area);
}
