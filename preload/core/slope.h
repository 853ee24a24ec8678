// How cost grows with size: the slope of a line on logarithmic axes. It needs no libm.
#pragma once

#include <stddef.h>

// Both are above 0.
struct slope_point {
    double size;
    double cost;
};

// The exponent e of the best fit to cost = c × size^e. It takes two different sizes at least.
double slope_fit(const struct slope_point *points, size_t count);

// The exponent that is left when the steepest step between two neighbours is taken out. It needs
// three points or more. Linear cost with one jump in it, as where a cache runs out, can have a
// steep fit, but gives 1 here.
double slope_without_jump(const struct slope_point *points, size_t count);
