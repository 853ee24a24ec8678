// CRC-32s that a file holds of parts of itself, found by trying ranges.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

struct checksum {
    size_t start;
    size_t end;
    size_t place;
    bool is_big_endian;
};
typedef LIST(struct checksum) checksum_list;

// Finds those that are stored next to their range or, within the first 128 bytes, anywhere. A range
// of up to 128 KiB may start at the file's start or just after another. One of up to 16 KiB may
// start anywhere in the first `head` or last `tail` bytes. Inner ones come first.
checksum_list checksums_find(const uint8_t *data, size_t size, size_t head, size_t tail);

// After `count` bytes were inserted within a field that starts at `offset`.
void checksums_shift(checksum_list *checksums, size_t offset, size_t count);

void checksums_repair(const checksum_list *checksums, uint8_t *data);
