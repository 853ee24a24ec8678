// CRC-32s that a file holds of parts of itself.
#include "probe/checksums.h"

#include <endian.h>
#include <string.h>
#include <zlib.h>

#include "core/budget.h"

#define RANGE_MIN 2
#define RANGE_MAX 16384
#define LONG_RANGE_MAX 131072 // for the few likeliest starts
#define FILE_HEADER_MAX 32
#define CHUNK_HEADER_MAX 13
#define ANYWHERE_BELOW 128
#define CHECKSUMS_MAX 256

static void try_place(checksum_list *found, const uint8_t *data, struct checksum checksum,
                      uint32_t crc) {
    uint32_t stored;
    memcpy(&stored, data + checksum.place, sizeof stored);
    if (le32toh(stored) != crc && be32toh(stored) != crc)
        return;
    checksum.is_big_endian = le32toh(stored) != crc;
    // A run of 0xff and 0 has a CRC of such bytes, and so finds itself.
    if ((crc & 0x01010101) * 0xff != crc && found->count < CHECKSUMS_MAX)
        LIST_ADD(found, checksum);
}

static int compare_lengths(const void *a, const void *b) {
    const struct checksum *first = a;
    const struct checksum *second = b;
    return COMPARE(first->end - first->start, second->end - second->start);
}

static void try_start(checksum_list *found, const uint8_t *data, size_t size, size_t start,
                      size_t length_max) {
    const z_crc_t *table = get_crc_table();
    uint32_t state = UINT32_MAX;
    for (size_t end = start + 1; end <= size && end - start <= length_max; end++) {
        state = table[(state ^ data[end - 1]) & 0xff] ^ state >> 8;
        if (end - start < RANGE_MIN)
            continue;
        if (end + 4 <= size)
            try_place(found, data, (struct checksum){start, end, end, false}, ~state);
        if (start >= 4)
            try_place(found, data, (struct checksum){start, end, start - 4, false}, ~state);
        for (size_t place = 0;
             end <= ANYWHERE_BELOW && place + 4 <= budget_min(size, ANYWHERE_BELOW); place++)
            if (place + 4 < start || place > end)
                try_place(found, data, (struct checksum){start, end, place, false}, ~state);
    }
}

checksum_list checksums_find(const uint8_t *data, size_t size, size_t head, size_t tail) {
    checksum_list found = {0};
    size_t chunk = 0; // where the latest range ended, and so the next chunk may start
    for (size_t start = 0; start < size && found.count < CHECKSUMS_MAX; start++) {
        size_t known = found.count;
        if (start < FILE_HEADER_MAX || start - chunk < CHUNK_HEADER_MAX)
            try_start(&found, data, size, start, LONG_RANGE_MAX);
        else if (start < head || start + tail >= size)
            try_start(&found, data, size, start, RANGE_MAX);
        chunk = found.count > known ? found.items[found.count - 1].end : chunk;
    }
    LIST_SORT(&found, compare_lengths);
    return found;
}

void checksums_shift(checksum_list *checksums, size_t offset, size_t count) {
    LIST_EACH (checksum, checksums) {
        checksum->start += checksum->start > offset ? count : 0;
        checksum->end += checksum->end > offset ? count : 0;
        checksum->place += checksum->place > offset ? count : 0;
    }
}

void checksums_repair(const checksum_list *checksums, uint8_t *data) {
    LIST_EACH (checksum, checksums) {
        uint32_t crc =
            (uint32_t)crc32_z(0, data + checksum->start, checksum->end - checksum->start);
        crc = checksum->is_big_endian ? htobe32(crc) : htole32(crc);
        memcpy(data + checksum->place, &crc, sizeof crc);
    }
}
