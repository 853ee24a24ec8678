// AFL++'s fork server protocol, as far as the hunting aids speak it.
#pragma once

#include <stdint.h>

// The old protocol greets with one word, which has the map's size - 1 in bits 1 to 23.
#define HANDSHAKE_OLD_WITH_SIZE UINT32_C(0xc0000001)
#define HANDSHAKE_OLD_SIZE_MAX (UINT32_C(1) << 23)

static inline uint32_t handshake_old_size(uint32_t word) {
    return (word >> 1 & (HANDSHAKE_OLD_SIZE_MAX - 1)) + 1;
}

static inline uint32_t handshake_old_with_size(uint32_t word, uint32_t size) {
    return (word & ~((HANDSHAKE_OLD_SIZE_MAX - 1) << 1)) | (size - 1) << 1;
}

// From 4.20c: "AFL" and a version, then a word of options, then the size.
#define HANDSHAKE_NEW_MAGIC UINT32_C(0x41464c00)
#define HANDSHAKE_NEW_WITH_SIZE UINT32_C(1)
