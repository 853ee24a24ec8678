// Makes sure that the target's requests really come through our hooks.
#include "hooks/counting.h"

#include "budget/meter.h"
#include "hooks/allocator.h"
#include "hooks/hook_new.h"
#include "hooks/hook_sanitizer.h"
#include "process/config.h"
#include "process/output.h"
#include "process/supervisor.h"
#include "report/evidence.h"
#include "sys/sanitizer.h"
#include "sys/signature.h"

bool counting_passes_test(void) {
    void *(*target_malloc)(size_t) = module_lookup("malloc");
    void (*target_free)(void *) = module_lookup("free");
    enum { PROBE_SIZE = 41 };
    target_free(target_malloc(PROBE_SIZE)); // the first call may map an arena
    uint64_t before = meter_thread_bytes();
    target_free(target_malloc(PROBE_SIZE));
    return meter_thread_bytes() - before >= PROBE_SIZE;
}

static void look_for_sanitizer(void) {
    sanitizer_start();
    // Without abort_on_error a sanitizer ends with an ordinary exit status, so only this callback
    // tells the command line that it was a crash.
    void (*on_death)(void (*)(void)) = sanitizer_lookup("__sanitizer_set_death_callback");
    if (on_death && supervisor_record)
        on_death(evidence_note_sanitizer_death);
    // Its own memory and threads are no part of the execution.
    if (sanitizer_is_present())
        supervisor_note_partial();
    if (resource_is_on(config, RESOURCE_STACK))
        sanitizer_use_true_stack();
}

// A version script or --exclude-libs can hide a sanitizer's malloc, and with it the hooks that we
// would use. The executable's own requests then reach nothing of ours. The cheap tests of imports
// come first, so that few programs pay for the search for a string.
static bool has_hidden_sanitizer(void) {
    return module_executable_imports("dlvsym") && !module_executable_imports("free") &&
           module_is_ours((uintptr_t)module_lookup("malloc")) &&
           !module_lookup("__sanitizer_get_ownership") &&
           signature_is_in_executable("heap-use-after-free");
}

bool counting_start(void) {
    if (has_hidden_sanitizer())
        return false;
    // Comparing addresses can't always tell: a malloc in the executable may well call ours.
    bool is_wrapped = module_is_ours((uintptr_t)module_lookup("malloc")) || counting_passes_test();
    allocator_code = module_span_of((uintptr_t)module_lookup_next("malloc"));
    bool is_glibc = allocator_owns_code((uintptr_t)module_lookup_next("gnu_get_libc_version"));
    if (!is_glibc || !is_wrapped)
        look_for_sanitizer();
    if (!is_wrapped)
        return hook_sanitizer_start();

    size_t (*usable_size)(void *) = module_lookup_next("malloc_usable_size");
    if (sanitizer_is_present())
        allocator_block_size = sanitizer_block_size;
    else if (allocator_owns_code((uintptr_t)usable_size))
        allocator_block_size = usable_size;
    else
        output_warn(OUTPUT_NO_BLOCK_SIZE, "the allocator has no malloc_usable_size, so growth by "
                                          "realloc is not counted");
    if (is_glibc)
        allocator_code.size = 0;
    else
        hook_new_start();
    return true;
}
