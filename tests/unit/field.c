// Reading and writing fields, and finding checksums.
#include "fields/field.h"

#include <zlib.h>

#include "fields/checksums.h"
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
        enum field_kind kind = FIELD_VARINT + i % 3;
        struct field field = field_at(kind, data, 6, 2);
        uint64_t value = random_number() & field_max(&field);
        size_t size = field_set(&field, data, 6, value);
        field = field_at(kind, data, size, 2);
        assert_int_equal(field_get(&field, data), value);
        assert_int_equal(size, 5 + field.length);
        assert_memory_equal(data + size - 3, "xyz", 3);
    }
}

TEST(a_checksum_is_found_and_repaired) {
    for (int i = 0; i < 100; i++) {
        uint8_t data[SIZE];
        fill(data);
        size_t start = 8 + random_bits() % 10;
        size_t end = start + 5 + random_bits() % 10;
        size_t places[] = {end, start - 4, 1};
        checksum_list planted = {&(struct checksum){start, end, places[i % 3], i % 2}, 1};
        checksums_repair(&planted, data);
        assert_int_equal(data[places[i % 3] + (i % 2 ? 3 : 0)],
                         crc32_z(0, data + start, end - start) & 0xff);
        checksum_list found = checksums_find(data, SIZE, SIZE, 0);
        assert_int_equal(found.count, 1);
        assert_memory_equal(found.items, planted.items, 3 * sizeof(size_t));
        free(found.items);
    }
}

RUN(T(bits_read_back_and_touch_nothing_else), T(a_field_that_grows_moves_the_rest),
    T(a_checksum_is_found_and_repaired))
