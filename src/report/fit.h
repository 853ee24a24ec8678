// Fits floor + rate × size over what good inputs used.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct fit_point {
    double size;
    double used;
};

struct fit {
    double floor;
    double rate; // per byte
    // The points that the line rests on, as indices.
    size_t floor_point;
    size_t rate_point;
};

// Whether the sizes differ enough to tell a rate from a floor.
bool fit_has_spread(const struct fit_point *points, size_t count);

// A line on or above every point, and as close to them as it can be in ratio. Its floor is never
// below the smallest use. Uses that exceed the smallest by up to `noise` raise the floor and not
// the rate. There must be at least one point.
struct fit fit_envelope(const struct fit_point *points, size_t count, double noise);

// The same with no rate.
struct fit fit_flat(const struct fit_point *points, size_t count);

// A line through the middle of the points, which a few wild ones don't move.
struct fit fit_typical(const struct fit_point *points, size_t count);

// Up to two significant digits.
double fit_round_up(double value);
