// Checksums that a file holds of parts of itself, found by trying ranges.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"
#include "probe/field.h"

enum checksum_kind { CHECKSUM_CRC32, CHECKSUM_ADLER32, CHECKSUM_SUM };

struct checksum {
    enum checksum_kind kind;
    size_t start;
    size_t end;
    struct field place;
    uint64_t rest; // a sum's value less that of the range's bytes outside the place
};
typedef LIST(struct checksum) checksum_list;

// Finds those that are stored next to their range or, within the first 128 bytes, anywhere. A range
// of up to 128 KiB may start at the file's start or just after another. One of up to 16 KiB may
// start anywhere in the first `head` or last `tail` bytes. Inner ones come first.
//
// Sums of bytes are easily matched by chance, so they are looked for only in a block whose size is
// a power of two, as text, and at the file's end, for all before it.
checksum_list checksums_find(const uint8_t *data, size_t size, size_t head, size_t tail);

// After `count` bytes were inserted within a field that starts at `offset`.
void checksums_shift(checksum_list *checksums, size_t offset, size_t count);

void checksums_repair(const checksum_list *checksums, uint8_t *data);
