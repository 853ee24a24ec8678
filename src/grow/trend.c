// The one rule by which a cost is said to grow faster than n.
#include "grow/trend.h"

#define EXPONENT_MAX 64
#define FACTOR_LEAST 1.001 // that shows when it is written

double trend_scale(struct order order, double from, double to) {
    return order.factor > 0 ? pow(order.factor, to - from) : pow(to / from, order.exponent);
}

// The second rise over the first, for three sizes.
static double gain_of(struct order order, const double *counts) {
    return (trend_scale(order, counts[1], counts[2]) - 1) /
           (1 - trend_scale(order, counts[1], counts[0]));
}

static double rise(const struct series *series, int first) {
    return series->costs[first + 1] - series->costs[first];
}

static bool is_steep(const struct series *series, int first) {
    return rise(series, first) > 0 &&
           rise(series, first + 1) >=
               rise(series, first) *
                   gain_of((struct order){.exponent = TREND_EXPONENT}, series->counts + first);
}

bool trend_ends_steeply(const struct series *series) {
    return is_steep(series, 1);
}

bool trend_grows(const struct series *series) {
    return is_steep(series, 0) && is_steep(series, 1);
}

static struct order order_from(double rate, bool is_exponential) {
    return is_exponential ? (struct order){.factor = exp(rate)} : (struct order){.exponent = rate};
}

// The exponent, or the logarithm of the factor, that gives the gain at three of the sizes.
static double solve(const struct series *series, int first, bool is_exponential) {
    double low = 0;
    double high = EXPONENT_MAX;
    while (high - low > 1e-9) {
        double middle = (low + high) / 2;
        double gain = gain_of(order_from(middle, is_exponential), series->counts + first);
        *(gain * rise(series, first) < rise(series, first + 1) ? &low : &high) = middle;
    }
    return high;
}

// How far a power or an exponential is from explaining both gains alike.
static double misfit(const struct series *series, bool is_exponential) {
    return fabs(log(solve(series, 0, is_exponential) / solve(series, 1, is_exponential)));
}

// Within one doubling, a high power and an exponential look alike, and only the second is likely.
static bool is_too_close_to_tell(const struct series *series) {
    return series->counts[3] < 2 * series->counts[1] &&
           solve(series, 1, false) > 1.5 * TREND_POWER_MOST;
}

struct order trend_order(const struct series *series) {
    bool is_exponential =
        solve(series, 1, false) > TREND_POWER_MOST && trend_grows(series) &&
        exp(solve(series, 1, true)) >= FACTOR_LEAST &&
        (misfit(series, true) < misfit(series, false) || is_too_close_to_tell(series));
    return order_from(solve(series, 1, is_exponential), is_exponential);
}

double trend_predict(const struct series *series, struct order order, double count) {
    const double *last = series->counts + TREND_POINTS - 2;
    return series->costs[TREND_POINTS - 1] +
           rise(series, TREND_POINTS - 2) * gain_of(order, (double[]){last[0], last[1], count});
}
