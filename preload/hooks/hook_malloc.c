// The malloc family. glibc's strdup, and operator new, come through these.
#include <errno.h>

#include "budget/meter.h"
#include "core/budget.h"
#include "hooks/allocator.h"
#include "hooks/growth.h"
#include "report/death.h"
#include "sys/next.h"

static void *first_malloc(size_t size);
static void *first_calloc(size_t count, size_t size);

// These start out as functions that replace themselves, so the fast path needs no check.
static void *(*next_malloc)(size_t) = first_malloc;
static void *(*next_calloc)(size_t, size_t) = first_calloc;

static void *first_malloc(size_t size) {
    next_malloc = module_lookup_next("malloc");
    return next_malloc(size);
}

static void *first_calloc(size_t count, size_t size) {
    next_calloc = module_lookup_next("calloc");
    return next_calloc(count, size);
}

COLD static void *malloc_slowly(size_t size) {
    return meter_overdraw("malloc", size) ? next_malloc(size) : NULL;
}

// Four instructions on x86-64: load the lease's offset, subtract, branch, jump.
EXPORT void *malloc(size_t size) {
    return meter_spend(size) ? next_malloc(size) : malloc_slowly(size);
}

COLD static void *calloc_slowly(size_t count, size_t size, bool overdrawn) {
    if (overdrawn)
        meter_lease.credit += count * size;
    return meter_ask("calloc", budget_multiply(count, size)) ? next_calloc(count, size) : NULL;
}

EXPORT void *calloc(size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return calloc_slowly(count, size, false);
    return meter_spend(total) ? next_calloc(count, size) : calloc_slowly(count, size, true);
}

EXPORT void *realloc(void *block, size_t size) {
    if (death_is_due) // one that doesn't grow its block would never come to the meter
        death_at_request();
    size_t old_size = block ? allocator_block_size(block) : 0;
    if (old_size == SIZE_MAX)
        return NEXT(realloc)(block, size);
    size_t growth = (size_t)budget_subtract(size, block ? growth_last_size(block, old_size) : 0);
    if (!meter_charge("realloc", growth))
        return NULL;
    void *grown = NEXT(realloc)(block, size);
    growth_note(grown, grown ? allocator_block_size(grown) : 0, size, growth);
    return grown;
}

EXPORT void *reallocarray(void *block, size_t count, size_t size) {
    size_t total;
    if (!__builtin_mul_overflow(count, size, &total))
        return realloc(block, total);
    meter_ask("reallocarray", UINT64_MAX);
    errno = ENOMEM;
    return NULL;
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size) {
    int saved_errno = errno;
    if (meter_charge("posix_memalign", size))
        return NEXT(posix_memalign)(block, alignment, size);
    errno = saved_errno;
    return ENOMEM;
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    return meter_charge("aligned_alloc", size) ? NEXT(aligned_alloc)(alignment, size) : NULL;
}

EXPORT void *memalign(size_t alignment, size_t size) {
    return meter_charge("memalign", size) ? NEXT(memalign)(alignment, size) : NULL;
}

EXPORT void *valloc(size_t size) {
    return meter_charge("valloc", size) ? NEXT(valloc)(size) : NULL;
}

EXPORT void *pvalloc(size_t size) {
    return meter_charge("pvalloc", size) ? NEXT(pvalloc)(size) : NULL;
}
