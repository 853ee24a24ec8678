// Charges a large request before a sanitizer in the executable sees it.
#include "hooks/hook_large.h"

#include <string.h>

#include "budget/meter.h"
#include "hooks/hook_new.h"
#include "process/output.h"
#include "sys/detour.h"
#include "sys/environment.h"
#include "sys/sanitizer.h"

static THREAD_LOCAL size_t charged_size;

bool hook_large_has_charged(size_t size) {
    bool has_charged = size && size == charged_size;
    charged_size = 0;
    return has_charged;
}

// `block` is the one that is to grow, or 0.
COLD static void charge(const char *call, uint64_t size, uintptr_t block) {
    meter_ask(call, budget_subtract(size, block ? sanitizer_block_size((void *)block) : 0));
    charged_size = (size_t)size;
}

// Each has its hook, its symbol, the name for a report, and its size and block by its arguments.
#define OPERATOR(hook, symbol) X(hook, symbol, "operator new", first, 0)
#define FUNCTION(name, size, block) X(hook_##name, #name, #name, size, block)
#define FUNCTIONS                                                 \
    FUNCTION(malloc, first, 0)                                    \
    FUNCTION(calloc, budget_multiply(first, second), 0)           \
    FUNCTION(realloc, second, first)                              \
    FUNCTION(reallocarray, budget_multiply(second, third), first) \
    FUNCTION(posix_memalign, third, 0)                            \
    FUNCTION(aligned_alloc, second, 0)                            \
    FUNCTION(memalign, second, 0)                                 \
    FUNCTION(valloc, first, 0)                                    \
    HOOK_NEW_OPERATORS(OPERATOR)

// Each ends in a jump, so the sanitizer's stacks have no frame of ours.
#define X(hook, symbol, call, size, block)                                  \
    static void *(*next_##hook)(uintptr_t, uintptr_t, uintptr_t);           \
    static void *hook(uintptr_t first, uintptr_t second, uintptr_t third) { \
        if ((size) > METER_LEASE_MAX)                                       \
            charge(call, size, block);                                      \
        return next_##hook(first, second, third);                           \
    }
FUNCTIONS
#undef X

// An operator new in a library is not the sanitizer's, and calls malloc.
static bool take_over(const char *symbol, const void *hook, void **next) {
    uintptr_t function = sanitizer_find_interceptor(symbol).start;
    return !module_span_holds(module_span_of((uintptr_t)module_lookup("malloc")), function) ||
           detour_always((void *)function, hook, next);
}

void hook_large_start(void) {
    bool has_all = true;
#define X(hook, symbol, ...) has_all &= take_over(symbol, hook, (void **)&next_##hook);
    FUNCTIONS
    const char *options = environment_get("ASAN_OPTIONS");
    if (!has_all && options && strstr(options, "allocator_may_return_null=1") &&
        !strstr(options, "allocator_may_return_null=0"))
        output_warn(OUTPUT_NO_REDIRECT, "a request that ASan refuses is not counted; take "
                                        "allocator_may_return_null=1 out of ASAN_OPTIONS");
}
