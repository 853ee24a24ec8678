// The one rule by which a cost is said to grow faster than n, be it steps, bytes or time.
//
// It takes the cost at four sizes, and looks only at the three rises between them, so that start-up
// drops out. From one rise to the next, a linear cost gains as n does. A cost grows if it gains at
// least as n^1.5 does, both times. n log n stays below that. So does a table that is resized, if
// the sizes are evenly spaced on a logarithmic scale. To gain that much its factor must be large,
// and then it can't be resized in all three rises. Only factors just below 2.83 and 8 slip through.
#pragma once

#include <stdint.h>

#include "defects/order.h"

#define TREND_POINTS 4
#define TREND_EXPONENT 1.45 // a little below 1.5, so that n^1.5 itself surely counts
// A parser's loops aren't nested deeper than this. Below it, a power whose lower terms fade out
// would pass for the start of an exponential.
#define TREND_POWER_MOST 4

// Both are in order of rising n.
struct series {
    double counts[TREND_POINTS]; // n
    double costs[TREND_POINTS];
};

bool trend_grows(const struct series *series);
// Whether it gains that much the second time, at least.
bool trend_ends_steeply(const struct series *series);

// That of the last two rises. The cost must be rising there.
struct order trend_order(const struct series *series);

// How many times an order's cost at n = `to` is that at n = `from`.
double trend_scale(struct order order, double from, double to);

// The cost at a larger n, if it goes on from its last rise in this order.
double trend_predict(const struct series *series, struct order order, double count);
