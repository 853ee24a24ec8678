// A lock-free set of address ranges. A slot is one word: the first page above the number of pages.
#include "core/ranges.h"

#include "core/budget.h"

#define PAGE UINT64_C(4096)
#define COUNT_BITS 28
#define COUNT_MAX ((UINT64_C(1) << COUNT_BITS) - 1)
#define PAGE_LIMIT (UINT64_C(1) << (64 - COUNT_BITS))

static uint64_t slot_of(uint64_t first, uint64_t end) {
    return first < end ? first << COUNT_BITS | (end - first) : 0;
}

static uint64_t first_of(uint64_t slot) {
    return slot >> COUNT_BITS;
}

static uint64_t end_of(uint64_t slot) {
    return first_of(slot) + (slot & COUNT_MAX);
}

static uint64_t end_page(uint64_t start, uint64_t length) {
    return budget_min(budget_add(budget_add(start, length), PAGE - 1) / PAGE, PAGE_LIMIT);
}

static void insert(struct ranges *set, uint64_t slot) {
    for (unsigned i = 0; i < RANGES_MAX; i++) {
        uint64_t empty = 0;
        if (set->slots[i] || !atomic_compare_exchange_strong(&set->slots[i], &empty, slot))
            continue;
        unsigned used = set->used;
        while (used <= i && !atomic_compare_exchange_weak(&set->used, &used, i + 1))
            continue;
        return;
    }
    set->overflowed = true;
}

void ranges_add(struct ranges *set, uint64_t start, uint64_t length) {
    uint64_t end = end_page(start, length);
    for (uint64_t first = start / PAGE; first < end; first += COUNT_MAX)
        insert(set, slot_of(first, budget_min(end, first + COUNT_MAX)));
}

void ranges_remove(struct ranges *set, uint64_t start, uint64_t length) {
    uint64_t first = start / PAGE;
    uint64_t end = end_page(start, length);
    for (unsigned i = 0, used = first < end ? set->used : 0; i < used; i++) {
        uint64_t slot = set->slots[i];
        while (first_of(slot) < end && first < end_of(slot)) {
            uint64_t below = slot_of(first_of(slot), first);
            uint64_t above = slot_of(end, end_of(slot));
            if (!atomic_compare_exchange_weak(&set->slots[i], &slot, below ? below : above))
                continue;
            if (below && above)
                insert(set, above);
            break;
        }
    }
}

uint64_t ranges_overlap(struct ranges *set, uint64_t start, uint64_t length) {
    uint64_t end = budget_add(start, length);
    uint64_t total = 0;
    for (unsigned i = 0, used = set->used; i < used; i++) {
        uint64_t slot = set->slots[i];
        total += budget_subtract(budget_min(end, end_of(slot) * PAGE),
                                 budget_max(start, first_of(slot) * PAGE));
    }
    return budget_min(total, length);
}
