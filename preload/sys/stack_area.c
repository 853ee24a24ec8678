// The memory of one thread's stack.
#include "sys/stack_area.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "core/budget.h"
#include "sys/attributes.h"
#include "sys/kernel.h"

// The most that an instruction stores below the stack pointer, or that our own calls take.
#define CALL_ROOM 1024
#define PAGES_PER_QUESTION 256
#define PAGE_MAX (64 * 1024)

static uintptr_t page_size(void) {
    return getauxval(AT_PAGESZ);
}

static uintptr_t page_of(uintptr_t address) {
    return address & -page_size();
}

struct stack_area stack_area_of_main(void) {
    extern void *__libc_stack_end;
    return (struct stack_area){.top = (uintptr_t)__libc_stack_end};
}

// Tests an address without risking a fault. rt_sigprocmask reads its new mask before it rejects the
// -1, so it fails with EFAULT only if the address is unreadable. The read grows a stack as a load
// would.
static bool is_unreadable(uintptr_t address) {
    return KERNEL_CALL(SYS_rt_sigprocmask, -1, (long)address, 0, sizeof(uint64_t)) != 0 &&
           errno == EFAULT;
}

// The main stack's low end is found by a binary search: msync fails for a range with a hole in it,
// and the kernel keeps a hole below that stack.
static uintptr_t low_end(const struct stack_area *area) {
    if (area->low)
        return page_of(area->low + page_size() - 1);
    uintptr_t low = page_of(area->top);
    for (uintptr_t step = 1U << 30; step >= page_size(); step /= 2)
        while (step < low && KERNEL_CALL(SYS_msync, (long)(low - step), (long)step, MS_ASYNC) == 0)
            low -= step;
    return low;
}

bool stack_area_holds(const struct stack_area *area, uintptr_t address) {
    return address <= area->top && address >= low_end(area);
}

static uintptr_t guard_end(const struct stack_area *area, uint64_t depth) {
    return page_of((uintptr_t)budget_subtract(area->top, depth));
}

bool stack_area_reaches(const struct stack_area *area, uint64_t depth) {
    uintptr_t end = guard_end(area, depth);
    if (end > low_end(area))
        return true;
    if (area->low || !end)
        return false;
    struct rlimit64 limit = {.rlim_cur = RLIM64_INFINITY};
    KERNEL_CALL(SYS_prlimit64, 0, RLIMIT_STACK, 0, (long)&limit);
    if (depth >= limit.rlim_cur || is_unreadable(end - page_size()))
        return false;
    // The stack has only now grown to that page, and it mustn't count as touched.
    KERNEL_CALL(SYS_madvise, (long)(end - page_size()), (long)page_size(), MADV_DONTNEED);
    return true;
}

// With PROT_GROWSDOWN the change reaches the stack's low end, and holds for what is added there.
static bool protect(const struct stack_area *area, uint64_t depth, int protection) {
    uintptr_t end = guard_end(area, depth);
    uintptr_t start = area->low ? low_end(area) : end - page_size();
    return KERNEL_CALL(SYS_mprotect, (long)start, (long)(end - start),
                       protection | (area->low ? 0 : PROT_GROWSDOWN)) == 0;
}

bool stack_area_guard(const struct stack_area *area, uint64_t depth) {
    return protect(area, depth, PROT_NONE);
}

bool stack_area_unguard(const struct stack_area *area, uint64_t depth) {
    return protect(area, depth, PROT_READ | PROT_WRITE);
}

// gVisor's mincore calls every page resident.
static bool can_tell_residence(void) {
    LARGE static char untouched[2 * PAGE_MAX];
    unsigned char is_resident = 0;
    KERNEL_CALL(SYS_mincore, (long)page_of((uintptr_t)untouched + PAGE_MAX), 1, (long)&is_resident);
    return !(is_resident & 1);
}

static bool is_blank(uintptr_t page) {
    const uintptr_t *word = (const uintptr_t *)page;
    const uintptr_t *end = (const uintptr_t *)(page + page_size());
    if (is_unreadable(page))
        return true;
    while (word < end && !*word)
        word++;
    return word == end;
}

uintptr_t stack_area_lowest_touched(const struct stack_area *area) {
    uintptr_t page = page_size();
    bool is_told = can_tell_residence();
    for (uintptr_t at = low_end(area); at < area->top; at += PAGES_PER_QUESTION * page) {
        unsigned char is_resident[PAGES_PER_QUESTION] = {0};
        KERNEL_CALL(SYS_mincore, (long)at,
                    (long)budget_min(area->top - at, PAGES_PER_QUESTION * page), (long)is_resident);
        for (unsigned i = 0; i < PAGES_PER_QUESTION; i++)
            if (is_resident[i] & 1 && (is_told || !is_blank(at + i * page)))
                return at + i * page;
    }
    return area->top;
}

uintptr_t stack_area_lowest_written(const struct stack_area *area) {
    const uintptr_t *word = (const uintptr_t *)stack_area_lowest_touched(area);
    while ((uintptr_t)word < area->top && !*word)
        word++;
    return (uintptr_t)word;
}

// Huge pages are turned off for a thread's stack, because in one of them a single touch would look
// like 2 MiB of depth.
void stack_area_clear(const struct stack_area *area) {
    uintptr_t low = low_end(area);
    uintptr_t unused = (uintptr_t)__builtin_frame_address(0) - CALL_ROOM;
    uintptr_t end = page_of(unused);
    if (end <= low || end > area->top)
        return;
    for (volatile char *byte = (char *)end; (uintptr_t)byte < unused; byte++)
        *byte = 0;
    if (area->low)
        KERNEL_CALL(SYS_madvise, (long)low, (long)(end - low), MADV_NOHUGEPAGE);
    KERNEL_CALL(SYS_madvise, (long)low, (long)(end - low), MADV_DONTNEED);
}

bool stack_area_is_exhausted(uintptr_t pointer) {
    return is_unreadable(pointer - CALL_ROOM) || is_unreadable(pointer);
}
