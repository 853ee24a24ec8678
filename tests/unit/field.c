// Reading and writing fields, and finding checksums.
#include "probe/field.h"

#include <zlib.h>

#include "probe/edits.h"
#include "unit.h"

enum { SIZE = 40 };

static void fill(uint8_t *data) {
    for (size_t i = 0; i < SIZE; i++)
        data[i] = (uint8_t)random_bits();
}

TEST(bits_read_back_and_touch_nothing_else) {
    for (int i = 0; i < 5000; i++) {
        uint8_t data[SIZE];
        uint8_t original[SIZE];
        fill(data);
        memcpy(original, data, SIZE);
        long low = (long)(random_bits() % 40) - 20;
        struct field field = field_of_bits(i % 2 ? FIELD_BIG : FIELD_LITTLE, SIZE / 2, low,
                                           low + (long)(random_bits() % 64));
        uint64_t value = random_bits() & field_max(&field);
        field_set(&field, data, SIZE, value);
        assert_int_equal(field_get(&field, data), value);
        field_set(&field, data, SIZE, field_get(&field, original));
        assert_memory_equal(data, original, SIZE);
    }
}

TEST(a_field_that_grows_moves_the_rest) {
    for (int i = 0; i < 3000; i++) {
        uint8_t data[SIZE] = "ab7xyz";
        enum field_kind kind =
            (enum field_kind[]){FIELD_VARINT, FIELD_VARINT_BIG, FIELD_DECIMAL}[i % 3];
        struct field field = field_at(kind, data, 6, 2);
        uint64_t value = random_number() & field_max(&field);
        size_t size = field_set(&field, data, 6, value);
        field = field_at(kind, data, size, 2);
        assert_int_equal(field_get(&field, data), value);
        assert_int_equal(size, 5 + field.length);
        assert_memory_equal(data + size - 3, "xyz", 3);
    }
}

TEST(every_reading_of_any_bytes_reads_back_what_was_written) {
    for (int i = 0; i < 3000; i++) {
        uint8_t original[SIZE];
        fill(original);
        for (struct field field = {0}; field_next_reading(&field, original, SIZE, 1);) {
            uint8_t data[SIZE + FIELD_TEXT_MAX];
            memcpy(data, original, SIZE);
            uint64_t value = field_raised(&field, 0, (double)random_number());
            size_t growth = field_set(&field, data, SIZE, value) - SIZE;
            struct field written = field_moved(&field, data, SIZE + growth, 1);
            assert_int_equal(field_get(&written, data), value);
            assert_int_equal(written.length, field.length + growth);
            assert_int_equal(growth > 0, value > field_max_in_place(&field));
            assert_memory_equal(data + 1 + written.length, original + 1 + field.length,
                                SIZE - 1 - field.length);
        }
    }
}

TEST(prefixed_varints_match_their_specifications) {
    static const struct {
        const char *name;
        uint8_t first;
        uint64_t value;
        const char *text;
    } cases[] = {
        {"CBOR varint", 0x83, 1000, "\x99\x03\xe8"},
        {"MessagePack map size", 0x81, 70000, "\xdf\x00\x01\x11\x70"},
        {"ASN.1 length", 5, 435, "\x82\x01\xb3"},
        {"EBML varint", 0x81, 127, "\x40\x7f"},
        {"QUIC varint", 0x25, 15293, "\x7b\xbd"},
        {"CompactSize varint", 1, 515, "\xfd\x03\x02"},
        {"SCALE varint", 4, 69, "\x15\x01"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct prefix_code *code = prefix_codes;
        uint8_t text[FIELD_TEXT_MAX];
        while (strcmp(code->name, cases[i].name) != 0)
            code++;
        size_t length = prefixed_spell(code, cases[i].first, cases[i].value, text);
        assert_int_equal(length, prefixed_length(code, (uint8_t)cases[i].text[0]));
        assert_memory_equal(text, cases[i].text, length);
    }
}

TEST(a_length_that_gets_longer_raises_the_one_around_it) {
    uint8_t data[SIZE + EDITS_GROWTH_MAX] = "12:9:7 and more";
    struct link links[] = {{field_at(FIELD_DECIMAL, data, SIZE, 0), 2, 6},
                           {field_at(FIELD_DECIMAL, data, SIZE, 3), 4, 6}};
    struct structure structure = {.links = {links, COUNT_OF(links)}};
    struct change change = {field_at(FIELD_DECIMAL, data, SIZE, 5), 700};
    assert_int_equal(edits_apply(&structure, &change, 1, data, SIZE), SIZE + 3);
    assert_string_equal((char *)data, "15:11:700 and more");
}

TEST(two_numbers_that_share_their_high_bytes_both_rise) {
    uint8_t data[SIZE + EDITS_GROWTH_MAX] = "\x12\0\0\0\5"
                                            "7";
    struct link links[] = {{field_of_bytes(FIELD_LITTLE, 0, 4), 0, 6},
                           {field_of_bytes(FIELD_BIG, 1, 4), 5, 6}};
    struct structure structure = {.links = {links, COUNT_OF(links)}};
    struct change change = {field_at(FIELD_DECIMAL, data, SIZE, 5), 700};
    edits_apply(&structure, &change, 1, data, SIZE);
    assert_memory_equal(data,
                        "\x14\0\0\0\7"
                        "700",
                        8);
}

TEST(a_checksum_is_found_and_repaired) {
    for (int i = 0; i < 100; i++) {
        uint8_t data[SIZE];
        fill(data);
        size_t start = 8 + random_bits() % 10;
        size_t end = start + 5 + random_bits() % 10;
        size_t places[] = {end, start - 4, 1};
        checksum_list planted = {
            &(struct checksum){CHECKSUM_CRC32, start, end,
                               field_of_bytes(i % 2 ? FIELD_BIG : FIELD_LITTLE, places[i % 3], 4),
                               0},
            1};
        checksums_repair(&planted, data);
        assert_int_equal(data[places[i % 3] + (i % 2 ? 3 : 0)],
                         crc32_z(0, data + start, end - start) & 0xff);
        checksum_list found = checksums_find(data, SIZE, SIZE, 0);
        assert_int_equal(found.count, 1);
        assert_int_equal(found.items->start, start);
        assert_int_equal(found.items->end, end);
        assert_int_equal(found.items->place.offset, places[i % 3]);
        free(found.items);
    }
}

static void assert_is_repaired(uint8_t *data, const uint8_t *changed, size_t size) {
    checksum_list found = checksums_find(data, size, size, 0);
    assert_int_equal(found.count, 1);
    data[3] = changed[3];
    checksums_repair(&found, data);
    assert_memory_equal(data, changed, size);
    free(found.items);
}

TEST(sums_of_bytes_and_adler_32_are_found_and_repaired) {
    for (int kind = 0; kind < 3; kind++) {
        uint8_t files[2][256];
        for (int i = 0; i < 2; i++) {
            uint8_t *data = memset(files[i], 'x', sizeof files[i]);
            data[3] = (uint8_t)('x' + i);
            uint64_t sum = 0;
            if (kind == 0)
                memset(data + 100, ' ', 8);
            for (size_t at = 0; at < (kind ? 252 : 256); at++)
                sum += data[at];
            struct field last = field_of_bytes(FIELD_BIG, 252, 4);
            if (kind == 0)
                snprintf((char *)data + 100, 7, "%06o", (unsigned)sum & 0777777);
            else
                field_set(&last, data, 256, kind == 1 ? sum : adler32_z(1, data, 252));
        }
        assert_is_repaired(files[0], files[1], 256);
    }
}

TEST(octal_and_hexadecimal_text_reads_back) {
    for (enum field_kind kind = FIELD_OCTAL; kind <= FIELD_HEXADECIMAL; kind++) {
        uint8_t data[64] = "x=0017;";
        struct field field = field_at(kind, data, 7, 2);
        assert_int_equal(field_get(&field, data), kind == FIELD_OCTAL ? 15 : 23);
        assert_int_equal(field_set(&field, data, 7, 0xfffff), kind == FIELD_OCTAL ? 10 : 8);
        assert_string_equal(data, kind == FIELD_OCTAL ? "x=3777777;" : "x=fffff;");
    }
}

RUN(T(sums_of_bytes_and_adler_32_are_found_and_repaired), T(octal_and_hexadecimal_text_reads_back),
    T(bits_read_back_and_touch_nothing_else), T(a_field_that_grows_moves_the_rest),
    T(every_reading_of_any_bytes_reads_back_what_was_written),
    T(prefixed_varints_match_their_specifications),
    T(a_length_that_gets_longer_raises_the_one_around_it),
    T(two_numbers_that_share_their_high_bytes_both_rise), T(a_checksum_is_found_and_repaired))
