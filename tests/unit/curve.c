#include "grow/curve.h"

#include <math.h>

#include "core/slope.h"
#include "unit.h"

#define START_NS 1e6

static double linear(double n) {
    return 900 * n;
}

static double quadratic(double n) {
    return 100 * n + n * n;
}

static double doubling(double n) {
    return pow(2, n);
}

// Each reading is the lesser of two runs that are up to `noise` times too slow.
static void add(struct curve *curve, double (*cost_ns)(double), uint64_t count, double noise) {
    for (int run = 0; run < 2; run++) {
        struct reading reading = {.count = count, .size = 20 + 3 * count, .runs = 1};
        double slowness = 1 + (noise - 1) * (double)(random_bits() % 1000) / 999;
        reading.used[RESOURCE_TIME] = (uint64_t)((START_NS + cost_ns((double)count)) * slowness);
        curve_add(curve, &reading);
    }
}

// Doubles n up to a cost of 200 ms, and returns the order there; it isn't set unless it grows.
static struct order climb(double (*cost_ns)(double), double noise) {
    struct curve curve = {0};
    add(&curve, cost_ns, 1, noise);
    for (uint64_t count = 16 + random_bits() % 16; cost_ns((double)count) < 2e8; count *= 2)
        add(&curve, cost_ns, count, noise);
    struct order order =
        curve_grows(&curve, RESOURCE_TIME) ? curve_order(&curve, RESOURCE_TIME) : (struct order){0};
    curve_free(&curve);
    return order;
}

TEST(noise_alone_is_no_growth) {
    for (int round = 0; round < 500; round++)
        assert_false(order_is_set(climb(linear, 1.1)));
}

TEST(a_quadratic_shows_through_start_up_and_noise) {
    for (int round = 0; round < 500; round++)
        assert_float_equal(climb(quadratic, 1.1).exponent, 2, 0.25);
}

TEST(an_exponential_is_followed_up_to_its_cutoff) {
    struct curve curve = {0};
    add(&curve, doubling, 1, 1);
    add(&curve, doubling, 16, 1);
    curve_add(&curve,
              &(struct reading){32, 116, {[RESOURCE_TIME] = 200000000}, .verdict = VERDICT_TIME});
    while (!curve_is_high_enough(&curve, RESOURCE_TIME))
        add(&curve, doubling, curve_count_before_cutoff(&curve), 1);
    for (uint64_t count; (count = curve_missing_count(&curve, RESOURCE_TIME));)
        add(&curve, doubling, count, 1);
    assert_int_equal(curve_growing(&curve), 1U << RESOURCE_TIME);
    struct order order = curve_order(&curve, RESOURCE_TIME);
    assert_float_equal(order.factor, 2, 0.01);
    assert_float_equal(curve_predict(&curve, RESOURCE_TIME, order, 30), doubling(30), 1e7);
    assert_false(curve_is_leap(&curve));
    curve_free(&curve);
}

TEST(a_slope_is_that_of_the_logarithms) {
    for (int round = 0; round < 200; round++) {
        double exponent = (double)(random_bits() % 400) / 100;
        struct slope_point points[3];
        for (int i = 0; i < 3; i++) {
            points[i].size = pow(3, i) * (double)(1 + round) / 50;
            points[i].cost = 7 * pow(points[i].size, exponent);
        }
        assert_float_equal(slope_fit(points, 3), exponent, 1e-4);
        points[2].cost *= 10;
        assert_float_equal(slope_without_jump(points, 3), exponent, 1e-4);
    }
}

RUN(T(noise_alone_is_no_growth), T(a_quadratic_shows_through_start_up_and_noise),
    T(an_exponential_is_followed_up_to_its_cutoff), T(a_slope_is_that_of_the_logarithms))
