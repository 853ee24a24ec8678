// The bytes that one execution requested at each call site, for `probe` and the mutator.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

// The mutator's profile is a System V segment of its own. This holds its id, in hexadecimal.
#define PROFILE_VARIABLE "__FUZZBUDGET_PROFILE"
#define PROFILE_SITES_MAX 2048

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
