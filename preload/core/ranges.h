// A set of address ranges that threads and signal handlers may change at once, without a lock.
//
// While a range is being split, its upper part is missing for a moment. Ranges are kept in whole
// 4 KiB pages, and only below 2^48.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define RANGES_MAX 4096

struct ranges {
    _Atomic unsigned used;   // no slot from here on has ever been filled
    _Atomic bool overflowed; // a range was dropped for lack of room
    _Atomic uint64_t slots[RANGES_MAX];
};

void ranges_add(struct ranges *set, uint64_t start, uint64_t length);
void ranges_remove(struct ranges *set, uint64_t start, uint64_t length);

// How many bytes of the given range are in the set.
uint64_t ranges_overlap(struct ranges *set, uint64_t start, uint64_t length);
