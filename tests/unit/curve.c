#include "grow/curve.h"

#include <math.h>

#include "unit.h"

#define START_NS 1e6

static double linear(double n) {
    return 900 * n;
}

static double sorting(double n) {
    return 50 * n * log2(n);
}

// Eight times the cost for each item, once they no longer fit a cache.
static double cached(double n) {
    return n < 20000 ? 300 * n : 2400 * n;
}

// Work that starts only past a threshold.
static double late(double n) {
    return 2000 * fmax(n - 30000, 0);
}

static double quadratic(double n) {
    return 100 * n + n * n;
}

static double limited(double n) {
    return quadratic(fmin(n, 3000)) + 100 * n;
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

// Doubles n up to a cost of 200 ms, and returns the first trend that grows, or else the last.
static struct trend climb(double (*cost_ns)(double), double noise) {
    struct curve curve = {0};
    struct trend trend = {0};
    add(&curve, cost_ns, 1, noise);
    for (uint64_t count = 16 + random_bits() % 16; !trend.grows && cost_ns((double)count) < 2e8;
         count *= 2) {
        add(&curve, cost_ns, count, noise);
        trend = curve_trend(&curve, RESOURCE_TIME);
    }
    curve_free(&curve);
    return trend;
}

TEST(noise_caches_and_thresholds_are_no_growth) {
    double (*const costs[])(double) = {linear, sorting, cached, late, limited};
    for (size_t i = 0; i < COUNT_OF(costs); i++)
        for (int round = 0; round < 500; round++)
            if (climb(costs[i], 1.5).grows)
                fail_msg("cost %zu grew in round %d", i, round);
}

#define DOUBLINGS 9

// Whether it looks like growth at any point of a climb that takes 512 bytes for each repetition.
static bool ever_grows(uint64_t count, const double times_ms[DOUBLINGS]) {
    struct curve curve = {0};
    bool grows = false;
    curve_add(&curve, &(struct reading){.count = 1, .size = 1, .runs = 1});
    for (size_t i = 0; i < DOUBLINGS; i++, count *= 2) {
        struct reading reading = {
            .count = count, .size = count, .runs = 1, .resident = 512 * count};
        reading.used[RESOURCE_TIME] = (uint64_t)(times_ms[i] * 1e6);
        curve_add(&curve, &reading);
        grows |= curve_growing(&curve) != 0;
    }
    curve_free(&curve);
    return grows;
}

// The first two were measured for a chase of pointers, which is linear, as it outgrew the caches.
// The third is the second with one run that was a tenth faster.
TEST(a_curve_in_much_memory_has_to_be_steep_all_along) {
    assert_false(ever_grows(375, (double[]){0.7, 1.4, 2.8, 5.7, 12.7, 89.6, 440, 1037, 2197}));
    assert_false(ever_grows(128, (double[]){0.68, 1.45, 3.54, 5.56, 13.6, 42.4, 254, 1213, 2726}));
    assert_false(ever_grows(128, (double[]){0.68, 1.45, 3.54, 5.0, 13.6, 42.4, 254, 1213, 2726}));
    assert_true(ever_grows(4096, (double[]){0.1, 0.3, 1, 4, 19, 64, 256, 1024, 4096}));
}

// Measured for libyaml, with slow runs at the smaller sizes.
TEST(a_noisy_curve_in_much_memory_is_not_dismissed) {
    static const uint64_t times_us[] = {4700, 13600, 36800, 128600, 643300, 2429900};
    struct curve curve = {0};
    curve_add(&curve, &(struct reading){.count = 1, .size = 1, .runs = 1});
    for (uint64_t i = 0, count = 1024; i < COUNT_OF(times_us); i++, count *= 2)
        curve_add(
            &curve,
            &(struct reading){
                count, count, {[RESOURCE_TIME] = times_us[i] * 1000}, 1, .resident = 256 * count});
    assert_true(curve_trend(&curve, RESOURCE_TIME).is_unclear);
    curve_free(&curve);
}

TEST(a_quadratic_shows_through_start_up_and_noise) {
    for (int round = 0; round < 500; round++) {
        struct trend trend = climb(quadratic, 1.1);
        assert_true(trend.grows);
        assert_float_equal(trend.exponent, 2, 0.25);
    }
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
    assert_float_equal(curve_trend(&curve, RESOURCE_TIME).factor, 2, 0.01);
    assert_float_equal(curve_predict(&curve, RESOURCE_TIME, 30), doubling(30), 1e7);
    assert_false(curve_is_leap(&curve));
    curve_free(&curve);
}

TEST(a_cost_within_the_noise_is_predicted_to_stay) {
    struct curve curve = {0};
    add(&curve, linear, 1, 1);
    add(&curve, linear, 10, 1);
    assert_float_equal(curve_predict(&curve, RESOURCE_TIME, 1000), (START_NS + linear(10)), 1);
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

RUN(T(noise_caches_and_thresholds_are_no_growth), T(a_quadratic_shows_through_start_up_and_noise),
    T(a_noisy_curve_in_much_memory_is_not_dismissed),
    T(an_exponential_is_followed_up_to_its_cutoff),
    T(a_curve_in_much_memory_has_to_be_steep_all_along), T(a_slope_is_that_of_the_logarithms),
    T(a_cost_within_the_noise_is_predicted_to_stay))
