// The malloc family. glibc's reallocarray and strdup, and operator new, come through these.
#include "hook_malloc.h"

#include <dlfcn.h>
#include <errno.h>

#include "allocator.h"
#include "core/budget.h"
#include "meter.h"

static void *first_malloc(size_t size);
static void *first_calloc(size_t count, size_t size);

// These start out as functions that replace themselves, so the fast path needs no check.
static void *(*next_malloc)(size_t) = first_malloc;
static void *(*next_calloc)(size_t, size_t) = first_calloc;

bool hook_malloc_resolve(void) {
    if (next_is_looking_up())
        return false;
    next_malloc = next_lookup(RTLD_NEXT, "malloc");
    next_calloc = next_lookup(RTLD_NEXT, "calloc");
    return true;
}

static void *first_malloc(size_t size) {
    return hook_malloc_resolve() ? next_malloc(size) : NULL;
}

static void *first_calloc(size_t count, size_t size) {
    return hook_malloc_resolve() ? next_calloc(count, size) : NULL;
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
    return meter_request("calloc", budget_multiply(count, size)) ? next_calloc(count, size) : NULL;
}

EXPORT void *calloc(size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return calloc_slowly(count, size, false);
    return meter_spend(total) ? next_calloc(count, size) : calloc_slowly(count, size, true);
}

// Only the old block's usable size is known, so the bytes that the allocator added by rounding
// would be free: a mapped block grown a page at a time would cost 16 bytes a step. The thread
// therefore owes them, and pays as it grows into them. For one block that adds up to exactly its
// final size less its first.
EXPORT void *realloc(void *block, size_t size) {
    if (!block)
        return meter_charge("realloc", size) ? NEXT(realloc)(NULL, size) : NULL;
    size_t old_size = allocator_block_size(block);
    if (old_size == SIZE_MAX)
        return NEXT(realloc)(block, size);
    uint64_t owed = meter_lease.rounding;
    uint64_t growth = budget_min(budget_subtract(budget_add(size, owed), old_size), SIZE_MAX);
    if (!meter_charge("realloc", (size_t)growth))
        return NULL;
    block = NEXT(realloc)(block, size);
    if (block)
        owed += budget_subtract(allocator_block_size(block), old_size);
    meter_lease.rounding = (size_t)budget_subtract(owed, growth);
    return block;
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
