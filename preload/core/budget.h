// The formula, floor + rate × input size, in arithmetic that saturates.
#pragma once

#include <stdint.h>

#define BUDGET_NONE UINT64_MAX
#define BUDGET_MIB (UINT64_C(1) << 20)
// At this many times its budget, a run is a finding at once. A nearer miss is measured again.
#define BUDGET_CLEAR_MISS 4

static inline uint64_t budget_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t budget_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t budget_add(uint64_t a, uint64_t b) {
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? BUDGET_NONE : sum;
}

static inline uint64_t budget_subtract(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

static inline uint64_t budget_multiply(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? BUDGET_NONE : product;
}

static inline uint64_t budget_bytes(uint64_t floor, uint64_t per_byte, uint64_t input_size) {
    return budget_add(floor, budget_multiply(per_byte, input_size));
}

// Pro rata and rounded down. The product is split so that no 128-bit type is needed.
static inline uint64_t budget_time_ns(uint64_t floor_ns, uint64_t per_mib_ns, uint64_t input_size) {
    if (per_mib_ns == BUDGET_NONE && input_size > 0)
        return BUDGET_NONE;
    uint64_t rest = input_size % BUDGET_MIB;
    uint64_t for_rest =
        per_mib_ns / BUDGET_MIB * rest + per_mib_ns % BUDGET_MIB * rest / BUDGET_MIB;
    uint64_t for_whole = budget_multiply(per_mib_ns, input_size / BUDGET_MIB);
    return budget_add(floor_ns, budget_add(for_whole, for_rest));
}
