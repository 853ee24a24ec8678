#include "grow/trend.h"

#include "unit.h"

static double parameter;

static double power(double n) {
    return 5000 + 7 * pow(n, parameter);
}

static double exponential(double n) {
    return 5000 + 7 * pow(parameter, n);
}

static double sorting(double n) {
    return n * pow(log2(n), parameter);
}

// The items that a table has moved, if it grows by this factor whenever it is full.
static double resizing(double n) {
    double moved = 0;
    for (int times = 0; 3 * pow(parameter, times) < n; times++)
        moved += 3 * pow(parameter, times);
    return moved;
}

// Linear work that starts only past a threshold.
static double late(double n) {
    return 10 * n + 2000 * fmax(n - parameter, 0);
}

static double random_between(double low, double high) {
    return low + (high - low) * (double)(random_bits() % 10000) / 10000;
}

// Four sizes that are two or four times apart.
static struct series by_factors(double (*cost)(double)) {
    struct series series;
    double spacing = random_bits() % 2 ? 2 : 4;
    double first = floor(random_between(16, 1024));
    for (int i = 0; i < TREND_POINTS; i++) {
        series.counts[i] = first * pow(spacing, i);
        series.costs[i] = cost(series.counts[i]);
    }
    return series;
}

static struct series by_steps(double (*cost)(double), double step) {
    struct series series;
    for (int i = 0; i < TREND_POINTS; i++) {
        series.counts[i] = step * (i + 1);
        series.costs[i] = cost(series.counts[i]);
    }
    return series;
}

TEST(sorting_and_resizing_by_the_usual_factors_are_no_growth) {
    for (int round = 0; round < 5000; round++) {
        parameter = random_between(0, 2);
        struct series sorted = by_factors(sorting);
        assert_false(trend_grows(&sorted));
        parameter = round % 2 ? random_between(1.1, 2.5) : 3 + round / 2 % 14;
        struct series resized = by_factors(resizing);
        if (trend_grows(&resized))
            fail_msg("a factor of %f grew from n = %f", parameter, resized.counts[0]);
    }
}

TEST(linear_work_that_starts_at_one_of_the_sizes_is_no_growth) {
    for (int i = 0; i < TREND_POINTS; i++) {
        parameter = 64 << i;
        struct series series = {{64, 128, 256, 512}, {late(64), late(128), late(256), late(512)}};
        assert_false(trend_grows(&series));
    }
}

TEST(a_power_gets_its_exponent_however_the_sizes_are_spaced) {
    for (int round = 0; round < 2000; round++) {
        parameter = random_between(1.55, 9);
        struct series series = round % 2 ? by_factors(power) : by_steps(power, 1 + round % 8);
        struct order order = trend_order(&series);
        assert_true(trend_grows(&series));
        assert_float_equal(order.exponent, parameter, 1e-4);
        assert_float_equal((trend_predict(&series, order, 1e5) / power(1e5)), 1, 1e-3);
    }
}

TEST(an_exponential_is_told_from_a_power) {
    for (int round = 0; round < 2000; round++) {
        parameter = random_between(1.5, 10);
        struct series series = by_steps(exponential, 4 + round % 8);
        assert_float_equal(trend_order(&series).factor, parameter, 1e-4);
    }
}

TEST(an_order_reads_back_and_nothing_else_reads) {
    for (int round = 0; round < 2000; round++) {
        double number = round % 1000 / 100.0 + 1;
        struct order order =
            round % 2 ? (struct order){.exponent = number} : (struct order){.factor = number};
        assert_ptr_equal(order_format(order_parse(order_format(order))), order_format(order));
    }
    assert_false(order_has_curve(order_parse(order_format(ORDER_OF_FAILURE))));
    assert_true(order_is_set(order_parse(order_format(ORDER_OF_FAILURE))));
    const char *const bad[] = {"", "n", "n^", "^n", "2", "n^-2", "n^2x", "n^nan", "inf^n", "n^0x2"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(order_is_set(order_parse(bad[i])));
}

TEST(orders_rise_from_powers_to_exponentials_to_failure) {
    const char *const rising[] = {"n^1.5", "n^2", "n^3", "n^30", "1.1^n", "2^n", "until it fails"};
    for (size_t i = 0; i < sizeof rising / sizeof *rising; i++)
        for (size_t j = 0; j < sizeof rising / sizeof *rising; j++)
            assert_int_equal(order_is_higher(order_parse(rising[i]), order_parse(rising[j])),
                             i > j);
    assert_false(order_is_higher(order_parse("n^2.3"), order_parse("n^1.95")));
}

RUN(T(sorting_and_resizing_by_the_usual_factors_are_no_growth),
    T(linear_work_that_starts_at_one_of_the_sizes_is_no_growth),
    T(a_power_gets_its_exponent_however_the_sizes_are_spaced),
    T(an_exponential_is_told_from_a_power), T(an_order_reads_back_and_nothing_else_reads),
    T(orders_rise_from_powers_to_exponentials_to_failure))
