#include "core/units.h"

#include "core/budget.h"
#include "unit.h"

static uint64_t size_of(const char *text) {
    uint64_t value = 0;
    assert_true(units_parse_size(text, &value));
    return value;
}

static uint64_t duration_of(const char *text) {
    uint64_t value = 0;
    assert_true(units_parse_duration(text, &value));
    return value;
}

TEST(sizes_as_people_type_them) {
    assert_int_equal(size_of("0"), 0);
    assert_int_equal(size_of("010"), 10);
    assert_int_equal(size_of("64k"), 65536);
    assert_int_equal(size_of(" 2 MB "), 2 << 20);
    assert_int_equal(size_of("1.5 GiB"), 3U << 29);
    assert_int_equal(size_of(".5K"), 512);
    assert_int_equal(size_of("1tib"), UINT64_C(1) << 40);
    assert_int_equal(size_of("0.999999999999999999999999T"), (UINT64_C(1) << 40) - 1);
    assert_int_equal(size_of("None"), BUDGET_NONE);
}

TEST(bad_sizes_are_refused) {
    const char *bad[] = {"",
                         " ",
                         "-1",
                         "1,5M",
                         "1.024",
                         "1.M",
                         ".",
                         "M",
                         "1 0",
                         "1MM",
                         "1e6",
                         "+1",
                         "0x1",
                         "1Mi",
                         "1ms",
                         "16777216T",
                         "18446744073709551616"};
    uint64_t value;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(units_parse_size(bad[i], &value));
}

TEST(durations_need_a_unit) {
    assert_int_equal(duration_of("250us"), 250000);
    assert_int_equal(duration_of("500 MS"), 500000000);
    assert_int_equal(duration_of("1.5m"), 90 * UNITS_SECOND);
    assert_int_equal(duration_of("2h"), 7200 * UNITS_SECOND);
    assert_int_equal(duration_of("0"), 0);
    uint64_t value;
    assert_false(units_parse_duration("500", &value));
    assert_false(units_parse_duration("9999999h", &value));
}

TEST(formats) {
    assert_string_equal(units_size(72).text, "72 bytes");
    assert_string_equal(units_size(53229).text, "52.0 KiB");
    assert_string_equal(units_size(UINT64_MAX).text, "16.0 EiB");
    assert_string_equal(units_size_exact(256 << 20).text, "256 MiB");
    assert_string_equal(units_duration(1058000000).text, "1.05s");
    assert_string_equal(units_duration(500000001).text, "500ms");
    assert_string_equal(units_duration_up(500000001).text, "501ms");
    assert_string_equal(units_duration_up(999999999).text, "1s");
    assert_string_equal(units_duration(50).text, "0.05us");
    assert_string_equal(units_duration(0).text, "0s");
}

TEST(what_is_printed_parses_back) {
    for (int i = 0; i < 20000; i++) {
        uint64_t value = random_number() >> 1;
        assert_int_equal(size_of(units_size_exact(value).text), value);
        assert_in_range(duration_of(units_duration(value).text), value - value / 100, value);
        assert_in_range(duration_of(units_duration_up(value).text), value, value + value / 100);
    }
}

TEST(whatever_parses_has_a_digit_or_is_none) {
    for (int i = 0; i < 100000; i++) {
        char text[8];
        uint64_t value;
        random_text(text, sizeof text, "0159. kMiBnoe-\xff");
        if (units_parse_size(text, &value) || units_parse_duration(text, &value))
            assert_true(strpbrk(text, "0159") || value == BUDGET_NONE);
    }
}

RUN(T(sizes_as_people_type_them), T(bad_sizes_are_refused), T(durations_need_a_unit), T(formats),
    T(what_is_printed_parses_back), T(whatever_parses_has_a_digit_or_is_none))
