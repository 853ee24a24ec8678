// FNV-1a. Failure ids are made with it, so it must never change.
#pragma once

#include <inttypes.h>
#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t length) {
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

// Twelve hexadecimal digits, interned.
static inline const char *hash_id(uint64_t hash) {
    char id[16];
    snprintf(id, sizeof id, "%012" PRIx64, (hash ^ hash >> 48) & UINT64_C(0xffffffffffff));
    return memory_intern(id);
}
