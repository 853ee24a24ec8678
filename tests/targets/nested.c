// A strict parser of made-up formats whose counts are as short as their values allow, and lie
// within lengths that must be right. Its argument names how lengths and counts are written.
//
// A file is "NEST" and then records, each a tag, a length and that many bytes. 'G' holds more
// records, 'C' holds a count, and 'O' the offset of the last record as a little-endian u32. Any
// other letter is skipped. Nothing is requested until the whole file has been checked.
#include <ctype.h>
#include <stdint.h>

#include "target.h"

static uint8_t data[MIB];
static const char *kind;
static uint64_t count;
static size_t last_record;
static size_t stated_last_record;

static void require(bool condition) {
    if (!condition)
        exit(1);
}

static uint8_t take(size_t *at, size_t end) {
    require(*at < end);
    return data[(*at)++];
}

static uint64_t take_more(size_t *at, size_t end, uint64_t value, unsigned length) {
    while (length--)
        value = value << 8 | take(at, end);
    return value;
}

static uint64_t take_number(size_t *at, size_t end, const char *how) {
    uint64_t value = take(at, end);
    if (is(how, "box"))
        return take_more(at, end, value, 3);
    if (is(how, "asn1"))
        return value < 0x80 ? value : take_more(at, end, 0, value & 0x7f);
    if (is(how, "cbor")) {
        require(value >> 5 == 4 && (value & 31) < 28);
        return (value & 31) < 24 ? value & 31 : take_more(at, end, 0, 1U << (value & 3));
    }
    if (is(how, "ebml")) {
        require(value);
        unsigned more = (unsigned)__builtin_clz((unsigned)value) - 24;
        return take_more(at, end, value & 0x7fU >> more, more);
    }
    if (is(how, "quic"))
        return take_more(at, end, value & 63, (1U << (value >> 6)) - 1);
    if (is(how, "decimal")) {
        uint8_t digit = (uint8_t)value;
        for (value = 0; digit != ':'; digit = take(at, end)) {
            require(isdigit(digit));
            value = value * 10 + digit - '0';
        }
        return value;
    }
    uint8_t byte = (uint8_t)value;
    value &= 0x7f;
    for (unsigned shift = 7; byte & 0x80; shift += 7) {
        require(shift < 63);
        byte = take(at, end);
        value |= (uint64_t)(byte & 0x7f) << shift;
    }
    require(!is(how, "zigzag") || value % 2 == 0);
    return is(how, "zigzag") ? value / 2 : value;
}

static void read_records(size_t at, size_t end) { // NOLINT(misc-no-recursion)
    while (at < end) {
        last_record = at;
        uint8_t tag = take(&at, end);
        uint64_t length = take_number(&at, end, is(kind, "zigzag") ? "varint" : kind);
        require(isupper(tag) && length <= end - at);
        size_t inner = at;
        at += length;
        if (tag == 'G')
            read_records(inner, at);
        if (tag == 'C')
            count = take_number(&inner, at, is(kind, "box") ? "varint" : kind);
        if (tag == 'O')
            stated_last_record = __builtin_bswap32((uint32_t)take_more(&inner, at, 0, 4));
        require((tag != 'C' && tag != 'O') || inner == at);
    }
}

NOINLINE static void read_rows(void) {
    request(count > GIB ? 0 : count * 48);
}

int main(int argc, char **argv) {
    size_t size = fread(data, 1, sizeof data, stdin);
    kind = argv[1];
    require(argc > 1 && size > 4 && memcmp(data, "NEST", 4) == 0);
    read_records(4, size);
    require(!stated_last_record || stated_last_record == last_record);
    require(argc < 3 || count <= number(argv[2]));
    read_rows();
    return 0;
}
