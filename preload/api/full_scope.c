// The bytes written and the stack depth of a measured call.
#include "api/full_scope.h"

#include "core/budget.h"
#include "process/output.h"
#include "sys/forks.h"
#include "sys/kernel.h"
#include "sys/stack_area.h"
#include "sys/writes.h"

// The lowest address that the open call had reached when a call inside it cleared the stack.
static THREAD_LOCAL uintptr_t lowest_cleared;

static uint64_t written_so_far(void) {
    static atomic_flag watches_forks = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&watches_forks))
        forks_watch(NULL, writes_enter_child);
    uint64_t count;
    if (!writes_read(&count))
        output_abort("bytes written can't be counted, because " WRITES_PATH " can't be read");
    return count - kernel_bytes_written();
}

static struct stack_area own_area(uintptr_t frame) {
    struct stack_area area = stack_area_of_main();
    if (stack_area_holds(&area, frame))
        return area;
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    if (frame - (uintptr_t)low >= size)
        output_abort("stack depth can't be measured in a coroutine or on a stack for signals");
    return (struct stack_area){.top = (uintptr_t)low + size, .low = (uintptr_t)low};
}

void full_scope_run(unsigned wanted, const struct scope_limits *limits, void (*fn)(void *),
                    void *context, uint64_t used[RESOURCES]) {
    bool wants_written = wanted >> RESOURCE_WRITTEN & 1;
    bool wants_stack = wanted >> RESOURCE_STACK & 1;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    uint64_t written = wants_written ? written_so_far() : 0;
    struct stack_area area = {0};
    uintptr_t outer_lowest = 0;
    if (wants_stack) {
        area = own_area(frame);
        outer_lowest = (uintptr_t)budget_min(lowest_cleared, stack_area_lowest_written(&area));
        stack_area_clear(&area);
        lowest_cleared = frame;
    }
    scope_run(limits, fn, context, used);
    if (wants_stack) {
        used[RESOURCE_STACK] = frame - budget_min(lowest_cleared, stack_area_lowest_written(&area));
        lowest_cleared = outer_lowest;
    }
    if (wants_written)
        used[RESOURCE_WRITTEN] = written_so_far() - written;
}
