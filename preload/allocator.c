// The allocator behind our hooks, and whether the target's requests really come through them.
#include "allocator.h"

#include <dlfcn.h>

#include "hook_malloc.h"
#include "hook_new.h"
#include "meter.h"
#include "output.h"
#include "sanitizer.h"

static size_t unknown_size(void *block) {
    (void)block;
    return SIZE_MAX;
}

struct module_span allocator_code;
size_t (*allocator_block_size)(void *block) = unknown_size;

static bool is_wrapped;

bool allocator_is_wrapped(void) {
    return is_wrapped;
}

bool allocator_passes_test(void) {
    void *(*target_malloc)(size_t) = next_lookup(RTLD_DEFAULT, "malloc");
    void (*target_free)(void *) = next_lookup(RTLD_DEFAULT, "free");
    enum { PROBE_SIZE = 41 };
    target_free(target_malloc(PROBE_SIZE)); // the first call may map an arena
    uint64_t before = meter_thread_bytes();
    target_free(target_malloc(PROBE_SIZE));
    return meter_thread_bytes() - before >= PROBE_SIZE;
}

bool allocator_start(void) {
    hook_malloc_resolve();
    // Comparing addresses can't always tell: a malloc in the executable may well call ours.
    is_wrapped = module_span_holds(module_span_of((uintptr_t)unknown_size),
                                   (uintptr_t)next_lookup(RTLD_DEFAULT, "malloc")) ||
                 allocator_passes_test();
    allocator_code = module_span_of((uintptr_t)next_lookup(RTLD_NEXT, "malloc"));
    bool is_glibc = allocator_owns_code((uintptr_t)next_lookup(RTLD_NEXT, "gnu_get_libc_version"));
    if (!is_glibc || !is_wrapped)
        sanitizer_start();
    if (!is_wrapped)
        return sanitizer_count_requests();

    size_t (*usable_size)(void *) = next_lookup(RTLD_NEXT, "malloc_usable_size");
    if (sanitizer_is_present())
        allocator_block_size = sanitizer_block_size;
    else if (allocator_owns_code((uintptr_t)usable_size))
        allocator_block_size = usable_size;
    else
        output_warn(OUTPUT_NO_BLOCK_SIZE, "the allocator has no malloc_usable_size, so growth by "
                                          "realloc is not counted");
    if (is_glibc)
        allocator_code.size = 0; // it maps by internal calls, which never reach us
    else
        hook_new_start();
    return true;
}
