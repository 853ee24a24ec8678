// The bytes that one execution requested at each call site, for `probe` and the mutator.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "core/budget.h"

// The mutator's profile is a System V segment of its own. This holds its id, in hexadecimal.
#define PROFILE_VARIABLE "__FUZZBUDGET_PROFILE"
#define PROFILE_SITES_MAX 2048
#define PROFILE_PROBES_MAX 16

struct profile_site {
    _Atomic uint32_t key; // 0 while free; the same in every run of a binary
    uint32_t reserved;
    uint64_t bytes;
};

struct profile {
    uint32_t is_wanted; // set by the reader: it makes every request take the slow path
    uint32_t is_over_budget;
    _Atomic uint64_t epoch; // the execution that it is of
    struct profile_site sites[PROFILE_SITES_MAX];
};

static inline uint32_t profile_key(uint64_t value) {
    return (uint32_t)(value * UINT64_C(0x9e3779b97f4a7c15) >> 32) | 1;
}

// A request is dropped if its part of the table is full.
static inline void profile_add(struct profile *profile, uint32_t key, uint64_t size) {
    for (uint32_t i = 0; i < PROFILE_PROBES_MAX; i++) {
        struct profile_site *site = &profile->sites[(key / 2 + i) % PROFILE_SITES_MAX];
        uint32_t found = site->key;
        if (found ? found == key : atomic_compare_exchange_strong(&site->key, &found, key)) {
            site->bytes = budget_add(site->bytes, size);
            return;
        }
    }
}
