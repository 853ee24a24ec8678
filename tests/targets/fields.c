// A parser of a made-up format, with a size field of the kind that its argument names, at byte 5.
// The file ends with a CRC-32 of the rest.
#include <stdint.h>
#include <zlib.h>

#include "target.h"

static uint64_t integer(const uint8_t *bytes, size_t length, bool is_big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < length; i++)
        value = value << 8 | bytes[is_big_endian ? i : length - 1 - i];
    return value;
}

NOINLINE static void read_rows(uint64_t count) {
    request(count > GIB ? 0 : count * 48);
}

// Another format: records of a tag, a length, and data that ends with its sum. All are checked
// first, and only the tag 9, which has no sum, leads to a request.
static int read_records(const uint8_t *data, size_t size) {
    uint64_t rows = 0;
    for (size_t at = 0; at < size; at += 2U + data[at + 1]) {
        uint8_t sum = 0;
        for (size_t i = 2; i <= data[at + 1] && at + i < size; i++)
            sum = (uint8_t)(sum + data[at + i]);
        if (at + 2 + data[at + 1] > size ||
            (data[at] != 9 && (data[at] > 3 || sum != data[at + 1 + data[at + 1]])))
            return 1;
        rows = data[at] == 9 ? integer(data + at + 2, 4, false) : rows;
    }
    read_rows(rows);
    return 0;
}

int main(int argc, char **argv) {
    static uint8_t data[MIB];
    size_t size = fread(data, 1, sizeof data - 1, stdin);
    const uint8_t *field = data + 5;
    const char *kind = argv[argc - 1];
    uint64_t value = 0;
    if (is(kind, "records"))
        return read_records(data, size);
    if (size < 17 || memcmp(data, "MADE", 4) != 0 ||
        (size < 1000 && integer(data + size - 4, 4, true) != crc32(0, data, (unsigned)size - 4)))
        return 1;
    if (is(kind, "u8"))
        value = field[0] * 40000UL;
    if (is(kind, "le24") || is(kind, "le64") || is(kind, "be32") || is(kind, "be64"))
        value = integer(field, number(kind + 2) / 8, kind[0] == 'b');
    if (is(kind, "power") && __builtin_popcountll(integer(field, 4, false)) == 1)
        value = integer(field, 4, false) / 32;
    if (is(kind, "bits"))
        value =
            (integer(field, 3, true) >> 3 & 0xfff) * (integer(field + 3, 3, false) >> 5 & 0x3fff);
    if (is(kind, "exponent"))
        value = 1UL << (field[0] >> 3);
    if (is(kind, "packed") && (field[0] & 7) < 7)
        value = (uint64_t)(field[0] >> 3) << 3 * (field[0] & 7) << 1;
    if (is(kind, "aligned") && integer(field, 4, false) % 32 == 0)
        value = integer(field, 4, false);
    if (is(kind, "coarse"))
        value = (uint32_t)(integer(field, 4, true) << 2) >> 7;
    if (is(kind, "pooled") && field[0] == 0xdc)
        value = integer(field + 1, 2, true);
    if (is(kind, "pooled") && field[0] == 0xdd)
        value = integer(field + 1, 4, true);
    if (is(kind, "decimal"))
        value = strtoul((const char *)field, NULL, 10);
    for (int i = 0; is(kind, "varint") && i < 8 && (!i || field[i - 1] & 0x80); i++)
        value |= (uint64_t)(field[i] & 0x7f) << 7 * i;
    if (is(kind, "skipping"))
        value = field[0] + field[1 + field[0]];
    for (int i = 0; strncmp(kind, "sides", 5) == 0 && i < 4; i++)
        value = (i ? value : 1) * (field[i] <= number(kind + 5) ? field[i] : 0);
    if (strncmp(kind, "sides", 5) == 0)
        value /= 48;
    if (is(kind, "rounded"))
        value = (integer(field, 4, false) + 4095) / 4096 * 4096;
    if (is(kind, "limited") && integer(field, 2, false) <= 5600)
        value = integer(field, 2, false) * 1000;
    for (uint64_t i = 0; is(kind, "loop") && i < integer(field, 4, false); i++)
        request(100000);
    // The stack's depth now varies from run to run, and with the field.
    _Alignas(256) char row[value % 1000 + 1];
    keep(row);
    read_rows(value);
    return 0;
}
