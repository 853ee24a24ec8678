// Whole numbers, as people and spreadsheets write them.
#include "base/number.h"

#include <stdio.h>

#include "unit.h"

TEST(reads_every_usual_form) {
    const char *const forms[] = {"1234567",   " 1234567 ",    "1,234,567",
                                 "1.234.567", "1 234 567",    "1'234'567",
                                 "1234567.0", "1,234,567.00", "1\u00a0234\u00a0567"};
    uint64_t number;
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        assert_null(number_parse(forms[i], false, &number));
        assert_int_equal(number, 1234567);
    }
}

TEST(refuses_what_is_ambiguous_or_no_count) {
    const char *const forms[] = {"",
                                 "x",
                                 "-1",
                                 "1.234",
                                 "1.000",
                                 "1,23",
                                 "1,2345",
                                 "1.5",
                                 "1e3",
                                 "12 ms",
                                 "18446744073709551616"};
    uint64_t number;
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        assert_non_null(number_parse(forms[i], false, &number));
    assert_non_null(number_parse("1,234", true, &number));
}

TEST(reads_back_any_grouped_number) {
    for (int round = 0; round < 10000; round++) {
        uint64_t expected = random_number();
        char digits[24];
        char text[32];
        char *end = text;
        for (int i = 0, count = sprintf(digits, "%llu", (unsigned long long)expected); i < count;
             i++)
            end += sprintf(end, "%s%c", i && (count - i) % 3 == 0 ? "," : "", digits[i]);
        uint64_t number;
        assert_null(number_parse(text, false, &number));
        assert_int_equal(number, expected);
    }
}

RUN(T(reads_every_usual_form), T(refuses_what_is_ambiguous_or_no_count),
    T(reads_back_any_grouped_number))
