// Seeded random numbers, by SplitMix64.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dice {
    uint64_t state;
};

// From 0 up to, but not with, `bound`, which is above 0.
static inline size_t dice_below(struct dice *dice, size_t bound) {
    uint64_t bits = dice->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (size_t)((bits ^ bits >> 31) % bound);
}

static inline bool dice_one_in(struct dice *dice, size_t count) {
    return !dice_below(dice, count);
}

// From 1 to `most`, with the small ones likelier.
static inline size_t dice_few(struct dice *dice, size_t most) {
    return 1 + dice_below(dice, 1 + dice_below(dice, most));
}
