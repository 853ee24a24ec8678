#include "report/fit.h"

#include "unit.h"

TEST(the_envelope_covers_every_point) {
    for (int round = 0; round < 300; round++) {
        struct fit_point points[20];
        size_t count = 1 + random_bits() % 20;
        for (size_t i = 0; i < count; i++)
            points[i] = (struct fit_point){(double)(random_number() >> 40),
                                           (double)(random_number() >> 30)};
        struct fit fit = fit_envelope(points, count, (double)(random_number() >> 34));
        for (size_t i = 0; i < count; i++)
            assert_true(points[i].used <= (fit.floor + fit.rate * points[i].size) * (1 + 1e-9));
    }
}

TEST(a_line_is_recovered) {
    struct fit_point points[10];
    for (int i = 0; i < 10; i++)
        points[i] = (struct fit_point){100 << i, 50000 + 7.0 * (100 << i)};
    struct fit fit = fit_envelope(points, 10, 0);
    assert_float_equal(fit.floor, 50000, 1000);
    assert_float_equal(fit.rate, 7, 0.1);
    assert_float_equal(fit_round_up(1234), 1300, 0);
}

TEST(noise_sets_no_rate) {
    const struct fit_point points[] = {{1, 50e3}, {2, 52e3}, {4, 60e3}, {9, 90e3}};
    assert_true(fit_envelope(points, 4, 0).rate > 1000);
    assert_float_equal(fit_envelope(points, 4, 5e6).rate, 0, 0);
}

RUN(T(noise_sets_no_rate), T(the_envelope_covers_every_point), T(a_line_is_recovered))
