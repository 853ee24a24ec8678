#include "core/ranges.h"

#include "unit.h"

#define PAGE UINT64_C(4096)
#define PAGES 200

TEST(agrees_with_a_bitmap) {
    static struct ranges set;
    bool model[PAGES] = {0};
    for (int round = 0; round < 20000; round++) {
        uint64_t first = random_bits() % PAGES;
        uint64_t count = random_bits() % (PAGES - first) / (1 + random_bits() % 9);
        uint64_t pages_in_set = 0;
        bool adding = random_bits() % 2;
        for (uint64_t page = first; page < first + count; page++) {
            pages_in_set += model[page];
            model[page] = adding;
        }
        assert_int_equal(ranges_overlap(&set, first * PAGE, count * PAGE), pages_in_set * PAGE);
        ranges_remove(&set, first * PAGE, count * PAGE);
        if (adding)
            ranges_add(&set, first * PAGE, count * PAGE);
    }
    assert_false(set.overflowed);
}

TEST(holds_terabytes_and_says_when_it_is_full) {
    static struct ranges set;
    ranges_add(&set, UINT64_C(1) << 44, UINT64_C(5) << 40);
    assert_int_equal(ranges_overlap(&set, 0, UINT64_MAX), UINT64_C(5) << 40);
    for (uint64_t i = 0; i < RANGES_MAX; i++)
        ranges_add(&set, 2 * i * PAGE, 1);
    assert_true(set.overflowed);
}

RUN(T(agrees_with_a_bitmap), T(holds_terabytes_and_says_when_it_is_full))
