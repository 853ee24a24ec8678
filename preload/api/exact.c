// The C API's exact copies. Each ends a mapping whose size is a power of two, before a guard page.
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>

#include "api/api.h"
#include "process/output.h"
#include "sys/next.h"

#define KEPT_ORDER_MAX 26 // 64 MiB
#define KEPT_PER_ORDER 16

// The guard pages of mappings that are free for reuse.
LARGE static char *_Atomic kept[KEPT_ORDER_MAX + 1][KEPT_PER_ORDER];

static unsigned order_of(size_t size) {
    unsigned order = (unsigned)__builtin_ctzl(getauxval(AT_PAGESZ));
    while (order < sizeof size * 8 - 1 && (size_t)1 << order < size)
        order++;
    return order;
}

static char *take_guard(size_t size) {
    unsigned order = order_of(size);
    char *guard;
    for (size_t i = 0; order <= KEPT_ORDER_MAX && i < KEPT_PER_ORDER; i++)
        if (kept[order][i] && (guard = atomic_exchange(&kept[order][i], NULL)))
            return guard;
    size_t capacity = (size_t)1 << order;
    char *start = NEXT(mmap)(NULL, capacity + getauxval(AT_PAGESZ), PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (capacity < size || start == MAP_FAILED ||
        NEXT(mprotect)(start, capacity, PROT_READ | PROT_WRITE) != 0)
        output_abort("there is no memory for an exact copy of the input");
    return start + capacity;
}

void *fuzzbudget_exact_input(const void *data, size_t size) {
    return data ? memcpy(take_guard(size) - size, data, size) : NULL;
}

void fuzzbudget_exact_input_free(void *copy, size_t size) {
    if (!copy)
        return;
    char *guard = (char *)copy + size;
    if ((uintptr_t)guard % getauxval(AT_PAGESZ))
        output_abort("fuzzbudget_exact_input_free takes the size that the copy was made with");
    unsigned order = order_of(size);
    for (size_t i = 0; order <= KEPT_ORDER_MAX && i < KEPT_PER_ORDER; i++)
        if (atomic_compare_exchange_strong(&kept[order][i], &(char *){NULL}, guard))
            return;
    size_t capacity = (size_t)1 << order;
    NEXT(munmap)(guard - capacity, capacity + getauxval(AT_PAGESZ));
}
