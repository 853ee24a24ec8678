// How cost grows with size.
#include "core/slope.h"

#define BITS 24 // of a logarithm's fraction

// Each squaring of a number between 1 and 2 gives one more binary digit of its logarithm.
static double binary_logarithm(double number) {
    double logarithm = 0;
    while (number > 0 && (number >= 2 || number < 1)) {
        logarithm += number < 1 ? -1 : 1;
        number *= number < 1 ? 2 : 0.5;
    }
    for (int bit = 1; bit <= BITS; bit++) {
        number *= number;
        if (number >= 2) {
            number /= 2;
            logarithm += 1.0 / (1 << bit);
        }
    }
    return logarithm;
}

double slope_fit(const struct slope_point *points, size_t count) {
    double mean = 0;
    for (size_t i = 0; i < count; i++)
        mean += binary_logarithm(points[i].size) / (double)count;
    double together = 0;
    double alone = 0;
    for (size_t i = 0; i < count; i++) {
        double distance = binary_logarithm(points[i].size) - mean;
        together += distance * binary_logarithm(points[i].cost / points->cost);
        alone += distance * distance;
    }
    return together / alone;
}

double slope_without_jump(const struct slope_point *points, size_t count) {
    size_t jump = 0;
    for (size_t i = 1; i + 1 < count; i++)
        jump = slope_fit(points + i, 2) > slope_fit(points + jump, 2) ? i : jump;
    const struct slope_point *last = points + count - 1;
    return binary_logarithm(points->cost / last->cost * points[jump + 1].cost / points[jump].cost) /
           binary_logarithm(points->size / last->size * points[jump + 1].size / points[jump].size);
}
