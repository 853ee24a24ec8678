// ISO 8601 durations.
#include "base/period.h"

#include <stdio.h>

#include "unit.h"

TEST(every_part_adds_up) {
    for (int i = 0; i < 2000; i++) {
        unsigned long parts[] = {random_bits() % 400, random_bits() % 50, random_bits() % 99,
                                 random_bits() % 99};
        char text[64];
        uint64_t duration_ns;
        sprintf(text, "P%luDT%luH%luM%luS", parts[0], parts[1], parts[2], parts[3]);
        assert_true(period_parse(text, &duration_ns));
        assert_int_equal(duration_ns,
                         (((parts[0] * 24 + parts[1]) * 60 + parts[2]) * 60 + parts[3]) *
                             UNITS_SECOND);
    }
}

TEST(only_whole_periods_are_taken) {
    const char *const bad[] = {"",       "P",   "PT",     "P1",    "P1M",           "P1Y", "P1DT",
                               "PT1S1M", "PTS", "PT1..S", "P1T1S", "P99999999999D", "1D"};
    uint64_t duration_ns;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(period_parse(bad[i], &duration_ns));
    assert_true(period_parse("pt1.5s", &duration_ns));
    assert_int_equal(duration_ns, 1500 * UNITS_MS);
    assert_string_equal(period_format(183840000).text, "2d 3h");
}

RUN(T(every_part_adds_up), T(only_whole_periods_are_taken))
