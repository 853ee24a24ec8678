#include "core/budget.h"

#include "core/resources.h"
#include "unit.h"

static uint64_t saturated(unsigned __int128 value) {
    return value > UINT64_MAX ? UINT64_MAX : (uint64_t)value;
}

TEST(formulas_agree_with_wide_arithmetic) {
    for (int i = 0; i < 100000; i++) {
        uint64_t floor = random_number();
        uint64_t rate = random_number();
        uint64_t size = random_number();
        unsigned __int128 product = (unsigned __int128)rate * size;
        assert_int_equal(budget_bytes(floor, rate, size), saturated(floor + product));
        assert_int_equal(budget_time_ns(floor, rate, size), saturated(floor + (product >> 20)));
    }
    assert_int_equal(budget_time_ns(1, BUDGET_NONE, 1), BUDGET_NONE);
}

TEST(defaults_and_ceiling) {
    struct settings settings;
    settings_set_defaults(&settings);
    assert_int_equal(resource_allowed(&settings, RESOURCE_BYTES, 72), 268509184);
    assert_int_equal(resource_allowed(&settings, RESOURCE_TIME, 1 << 19), 1000000000);
    assert_true(settings_set(&settings, settings_find("BYTES_MAX", 9), "1M"));
    assert_int_equal(resource_allowed(&settings, RESOURCE_BYTES, 72), 1 << 20);
    assert_false(settings_set(&settings, settings_find("BYTES_MAX", 9), "lots"));
    assert_int_equal(settings.bytes_max, 1 << 20);
}

TEST(a_typo_finds_its_setting) {
    for (size_t i = 0; i < SETTINGS_COUNT; i++) {
        char name[sizeof settings_table[i].name];
        memcpy(name, settings_table[i].name, sizeof name);
        name[1] = '?';
        assert_null(settings_find(name, strlen(name)));
        assert_ptr_equal(settings_nearest(name, strlen(name)), &settings_table[i]);
    }
}

TEST(text_is_escaped_and_bounded) {
    char buffer[16];
    struct text text = TEXT_IN(buffer);
    text_format(&text, "%s%%%04x", "a\nb", 0xfU);
    assert_string_equal(buffer, "a\\x0ab%000f");
    text_format(&text, "%llu", 123456789ULL);
    assert_string_equal(buffer, "a\\x0ab%000f1234");
    assert_true(text.truncated);
}

RUN(T(formulas_agree_with_wide_arithmetic), T(defaults_and_ceiling), T(a_typo_finds_its_setting),
    T(text_is_escaped_and_bounded))
