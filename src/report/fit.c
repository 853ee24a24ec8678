// Fits floor + rate × size over what good inputs used.
#include "report/fit.h"

#include <math.h>

#include "base/memory.h"

#define SPREAD_MIN 4
#define FLOORS_TRIED 64

bool fit_has_spread(const struct fit_point *points, size_t count) {
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, points[i].size);
        most = fmax(most, points[i].size);
    }
    return count > 2 && most > 0 && most >= SPREAD_MIN * least;
}

// The least rate for this floor, and then the least floor for that rate.
static struct fit lowest_line(const struct fit_point *points, size_t count, double floor,
                              double floor_min) {
    struct fit fit = {.floor = -INFINITY};
    double rate = -INFINITY;
    for (size_t i = 0; i < count; i++)
        if (points[i].size > 0 && (points[i].used - floor) / points[i].size > rate) {
            rate = (points[i].used - floor) / points[i].size;
            fit.rate_point = i;
        }
    fit.rate = fmax(rate, 0);
    for (size_t i = 0; i < count; i++)
        if (points[i].used - fit.rate * points[i].size > fit.floor) {
            fit.floor = points[i].used - fit.rate * points[i].size;
            fit.floor_point = i;
        }
    fit.floor = fmax(fit.floor, floor_min);
    return fit;
}

struct fit fit_flat(const struct fit_point *points, size_t count) {
    return lowest_line(points, count, INFINITY, 0);
}

struct fit fit_envelope(const struct fit_point *points, size_t count, double noise) {
    double least = INFINITY;
    double most = 1;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, fmax(points[i].used, 1));
        most = fmax(most, points[i].used);
    }
    least = fmin(least + noise, most);
    struct fit best = {0};
    double best_slack = INFINITY;
    for (int step = 0; step <= FLOORS_TRIED; step++) {
        struct fit fit = lowest_line(points, count,
                                     least * pow(most / least, (double)step / FLOORS_TRIED), least);
        double slack = 0;
        for (size_t i = 0; i < count; i++)
            slack += log(fit.floor + fit.rate * points[i].size);
        if (slack < best_slack) {
            best_slack = slack;
            best = fit;
        }
    }
    // The point that sets the rate lies on the line too, and would be named for the floor as well.
    // So the floor is put down to the smaller input that is nearest to the line.
    double nearest = INFINITY;
    for (size_t i = 0; i < count && best.rate > 0; i++) {
        double gap = best.floor + best.rate * points[i].size - points[i].used;
        if (points[i].size < points[best.rate_point].size && gap < nearest) {
            nearest = gap;
            best.floor_point = i;
        }
    }
    return best;
}

static int compare_sizes(const void *a, const void *b) {
    return COMPARE(((const struct fit_point *)a)->size, ((const struct fit_point *)b)->size);
}

static int compare_uses(const void *a, const void *b) {
    return COMPARE(((const struct fit_point *)a)->used, ((const struct fit_point *)b)->used);
}

static double median_use(struct fit_point *points, size_t count) {
    qsort(points, count, sizeof *points, compare_uses);
    return points[(count - 1) / 2].used;
}

// The floor is the median of the smaller half, and the rate that of the larger.
struct fit fit_typical(const struct fit_point *points, size_t count) {
    FREED struct fit_point *sorted = memory_copy(points, count * sizeof *points);
    qsort(sorted, count, sizeof *sorted, compare_sizes);
    size_t half = count / 2;
    struct fit fit = {.floor = median_use(sorted, half ? half : 1)};
    for (size_t i = half; i < count; i++)
        sorted[i].used = fmax(sorted[i].used - fit.floor, 0) / fmax(sorted[i].size, 1);
    fit.rate = median_use(sorted + half, count - half);
    return fit;
}

double fit_round_up(double value) {
    if (value <= 100)
        return ceil(value);
    double step = pow(10, floor(log10(value)) - 1);
    return ceil(value / step) * step;
}
