// The ways to make a thread or a coroutine, each of which brings a stack of its own.
#include <threads.h>
#include <ucontext.h>

#include "core/budget.h"
#include "process/config.h"
#include "process/limits.h"
#include "process/output.h"
#include "process/state.h"
#include "process/supervisor.h"
#include "process/threads.h"
#include "sys/environment.h"
#include "sys/next.h"

// Attributes that are fresh give the default size.
static size_t stack_size_of(const pthread_attr_t *attributes) {
    pthread_attr_t fresh;
    size_t size = 0;
    pthread_attr_init(&fresh);
    pthread_attr_getstacksize(attributes ? attributes : &fresh, &size);
    pthread_attr_destroy(&fresh);
    return size;
}

// Another library's constructor may make threads before ours has read the settings.
static bool limits_depth(void) {
    uint64_t floor = limits_floor(RESOURCE_STACK);
    return floor ? floor != BUDGET_NONE : environment_get(SETTINGS_PREFIX "STACK") != NULL;
}

static uintptr_t low_end_of(pthread_t id) {
    pthread_attr_t attributes;
    void *low = NULL;
    if (pthread_getattr_np(id, &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &(size_t){0});
        pthread_attr_destroy(&attributes);
    }
    return (uintptr_t)low;
}

// A thread's stack isn't counted as bytes, so the command line is told how large it may get.
static struct thread *prepare(const pthread_attr_t *attributes, void *function, void *argument) {
    if (supervisor_record)
        supervisor_note_mapping(stack_size_of(attributes));
    return supervisor_record || limits_depth() ? threads_prepare(function, argument, limits_depth())
                                               : NULL;
}

// Both ways of making a thread give 0 for success.
static int conclude(struct thread *thread, int result, const pthread_t *id) {
    if (result != 0)
        threads_give_back(thread);
    else if (limits_depth())
        threads_let_run(thread, low_end_of(*id));
    return result;
}

EXPORT int pthread_create(pthread_t *id, const pthread_attr_t *attributes,
                          void *(*function)(void *), void *argument) {
    struct thread *thread = prepare(attributes, (void *)function, argument);
    return thread ? conclude(thread, NEXT(pthread_create)(id, attributes, threads_run, thread), id)
                  : NEXT(pthread_create)(id, attributes, function, argument);
}

EXPORT int thrd_create(thrd_t *id, thrd_start_t function, void *argument) {
    struct thread *thread = prepare(NULL, (void *)function, argument);
    return thread ? conclude(thread, NEXT(thrd_create)(id, threads_run_c11, thread), id)
                  : NEXT(thrd_create)(id, function, argument);
}

// A coroutine's stack can't have a guard: nothing says when its memory is put to another use. So
// all of it counts as used.
COLD static void look_at_coroutine(size_t size) {
    if (state_phase() == PHASE_OFF || !limits_depth())
        return;
    if (size <= limits_floor(RESOURCE_STACK))
        supervisor_note_use(RESOURCE_STACK, size);
    else
        output_warn(OUTPUT_COROUTINE,
                    "%s has a coroutine whose stack is larger than the budget (%s), and depth is "
                    "NOT limited there",
                    config->what, units_size(size).text);
}

// Passing it on must be a jump, which leaves any further arguments in their place on the stack.
#if defined(__x86_64__)
#define REGISTERS(type) type a, type b, type c
#else
#define REGISTERS(type) type a, type b, type c, type d, type e
#endif
EXPORT void hook_makecontext(ucontext_t *context, void (*function)(void), int count,
                             REGISTERS(long)) __asm__("makecontext");
EXPORT void hook_makecontext(ucontext_t *context, void (*function)(void), int count,
                             REGISTERS(long)) {
    look_at_coroutine(context->uc_stack.ss_size);
    NEXT(makecontext)(context, function, count, REGISTERS());
}
