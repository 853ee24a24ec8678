// Checksums that a file holds of parts of itself.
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
#define ADLER_MODULUS 65521
#define SUM_MIN 256
#define BLOCK_MIN 64
#define BLOCK_MAX 4096

static void try_place(checksum_list *found, const uint8_t *data, struct checksum checksum,
                      size_t place, uint32_t value) {
    uint32_t stored;
    memcpy(&stored, data + place, sizeof stored);
    if (le32toh(stored) != value && be32toh(stored) != value)
        return;
    checksum.place = field_of_bytes(le32toh(stored) == value ? FIELD_LITTLE : FIELD_BIG, place, 4);
    // A run of 0xff and 0 has a CRC of such bytes, and so finds itself. So do small numbers, as the
    // Adler-32 of a few bytes.
    bool is_chance = checksum.kind == CHECKSUM_CRC32 ? (value & 0x01010101) * 0xff == value
                                                     : (value & 0xffff) < SUM_MIN;
    if (!is_chance && found->count < CHECKSUMS_MAX)
        LIST_ADD(found, checksum);
}

static uint64_t sum_of(const struct checksum *checksum, const uint8_t *data) {
    uint64_t sum = checksum->rest;
    for (size_t i = checksum->start; i < checksum->end; i++)
        sum += field_overlaps(&checksum->place, i, 1) ? 0 : data[i];
    return sum;
}

// The field itself counts as zeros or as blanks, and so may the one or two bytes that end it.
static bool try_block(checksum_list *found, const uint8_t *data, struct checksum checksum) {
    uint64_t value = field_get(&checksum.place, data);
    uint64_t sum = sum_of(&checksum, data);
    size_t after = checksum.place.offset + checksum.place.length;
    uint64_t blanks = ' ' * checksum.place.length;
    bool is_it = sum == value;
    for (size_t i = after; !is_it && i <= after + 2 && i <= checksum.end; i++) {
        is_it = sum + blanks == value;
        blanks += i < checksum.end ? ' ' - (uint64_t)data[i] : 0;
    }
    checksum.rest = value - sum;
    if (is_it && value >= SUM_MIN && found->count < CHECKSUMS_MAX)
        LIST_ADD(found, checksum);
    return is_it;
}

static void find_sums(checksum_list *found, const uint8_t *data, size_t size, size_t head) {
    for (size_t offset = 0; offset < budget_min(size, budget_max(head, BLOCK_MAX)); offset++)
        for (enum field_kind kind = FIELD_DECIMAL; kind <= FIELD_HEXADECIMAL; kind++) {
            struct checksum checksum = {CHECKSUM_SUM, .place = field_at(kind, data, size, offset)};
            for (size_t block = BLOCK_MAX; checksum.place.length >= 4 && block >= BLOCK_MIN;
                 block /= 2) {
                checksum.start = offset / block * block;
                checksum.end = checksum.start + block;
                if (checksum.end <= size && offset + checksum.place.length <= checksum.end &&
                    try_block(found, data, checksum))
                    break;
            }
        }
    for (size_t length = 4; length >= 2 && size > length; length -= 2)
        for (enum field_kind kind = FIELD_LITTLE; kind <= FIELD_BIG; kind++) {
            struct checksum checksum = {CHECKSUM_SUM, 0, size - length,
                                        field_of_bytes(kind, size - length, length), 0};
            uint64_t value = field_get(&checksum.place, data);
            if (value >= SUM_MIN &&
                value == (sum_of(&checksum, data) & field_max(&checksum.place))) {
                LIST_ADD(found, checksum);
                return;
            }
        }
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
    uint32_t adler[2] = {1, 0};
    for (size_t end = start + 1; end <= size && end - start <= length_max; end++) {
        state = table[(state ^ data[end - 1]) & 0xff] ^ state >> 8;
        adler[0] += data[end - 1] - (adler[0] + data[end - 1] >= ADLER_MODULUS ? ADLER_MODULUS : 0);
        adler[1] += adler[0] - (adler[1] + adler[0] >= ADLER_MODULUS ? ADLER_MODULUS : 0);
        if (end - start < RANGE_MIN)
            continue;
        struct checksum crc = {CHECKSUM_CRC32, start, end, {0}, 0};
        if (end + 4 <= size)
            try_place(found, data, (struct checksum){CHECKSUM_ADLER32, start, end, {0}, 0}, end,
                      adler[1] << 16 | adler[0]);
        if (end + 4 <= size)
            try_place(found, data, crc, end, ~state);
        if (start >= 4)
            try_place(found, data, crc, start - 4, ~state);
        for (size_t place = 0;
             end <= ANYWHERE_BELOW && place + 4 <= budget_min(size, ANYWHERE_BELOW); place++)
            if (place + 4 < start || place > end)
                try_place(found, data, crc, place, ~state);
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
    find_sums(&found, data, size, head);
    LIST_SORT(&found, compare_lengths);
    return found;
}

void checksums_shift(checksum_list *checksums, size_t offset, size_t count) {
    LIST_EACH (checksum, checksums) {
        checksum->start += checksum->start > offset ? count : 0;
        checksum->end += checksum->end > offset ? count : 0;
        checksum->place.offset += checksum->place.offset > offset ? count : 0;
    }
}

void checksums_repair(const checksum_list *checksums, uint8_t *data) {
    LIST_EACH (checksum, checksums) {
        const uint8_t *start = data + checksum->start;
        size_t length = checksum->end - checksum->start;
        uint64_t value = checksum->kind == CHECKSUM_CRC32     ? crc32_z(0, start, length)
                         : checksum->kind == CHECKSUM_ADLER32 ? adler32_z(1, start, length)
                                                              : sum_of(checksum, data);
        const struct field *place = &checksum->place;
        if (!field_can_grow(place) || value <= field_max_in_place(place))
            field_set(place, data, place->offset + place->length, value);
    }
}
