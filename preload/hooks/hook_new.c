// The entry points with which jemalloc, mimalloc and gcc's ASan bypass malloc.
//
// They are redirected, not exported. An exported operator new would be found before that of a C++
// plug-in in a C program, and would cost every C++ program a jump for nothing.
#include "hooks/hook_new.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "budget/meter.h"
#include "hooks/allocator.h"
#include "process/output.h"
#include "sys/redirect.h"
#include "sys/sanitizer.h"

// One signature serves all eight: arguments that an operator lacks are passed on and ignored.
// To refuse, it asks for the impossible, and the allocator throws or returns NULL as it should.
#define DEFINE_OPERATOR(hook, symbol)                                                            \
    static void *(*next_##hook)(size_t, uintptr_t, uintptr_t);                                   \
    static void *hook(size_t size, uintptr_t second, uintptr_t third) {                          \
        return next_##hook(meter_charge("operator new", size) ? size : SIZE_MAX, second, third); \
    }
HOOK_NEW_OPERATORS(DEFINE_OPERATOR)

static char *(*next_strdup)(const char *);
static char *(*next_strndup)(const char *, size_t);

static char *hook_strdup(const char *string) {
    return meter_charge("strdup", strlen(string) + 1) ? next_strdup(string) : NULL;
}

static char *hook_strndup(const char *string, size_t most) {
    return meter_charge("strndup", strnlen(string, most) + 1) ? next_strndup(string, most) : NULL;
}

static void *hook_if_allocators(const char *name, const void *hook) {
    void *original = module_lookup_next(name);
    if (allocator_owns_code((uintptr_t)original) && !redirect(name, original, hook))
        output_warn(OUTPUT_NO_REDIRECT,
                    "%s bypasses malloc and could not be hooked, so what it "
                    "allocates is not counted",
                    name);
    return original;
}

// Some of jemalloc's operators call aligned_alloc, and a hook would count them twice. So each is
// tried once, to see whether it is counted already. ASan's aren't tried: they never call
// aligned_alloc, and ASan would report the block from operator new that we pass to free.
static void *hook_if_uncounted(const char *name, const void *hook) {
    enum { PROBE_SIZE = 64 };
    void *(*original)(size_t, uintptr_t, uintptr_t) = module_lookup_next(name);
    uint64_t before = meter_thread_bytes();
    if (allocator_owns_code((uintptr_t)original) && !sanitizer_is_present())
        free(original(PROBE_SIZE, PROBE_SIZE, 0));
    return meter_thread_bytes() - before == PROBE_SIZE ? (void *)original
                                                       : hook_if_allocators(name, hook);
}

void hook_new_start(void) {
#define HOOK_OPERATOR(hook, symbol) next_##hook = hook_if_uncounted(symbol, hook);
    HOOK_NEW_OPERATORS(HOOK_OPERATOR)
    next_strdup = hook_if_allocators("strdup", hook_strdup);
    next_strndup = hook_if_allocators("strndup", hook_strndup);
}
