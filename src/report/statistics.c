// The tests and effect sizes by which campaigns are compared.
#include "report/statistics.h"

#include <math.h>
#include <stdbool.h>

#include "base/memory.h"

#define EXACT_SAMPLE_MAX 8

static int compare(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

static double *sort_together(struct sample a, struct sample b) {
    double *all = memory_zeroed(a.count + b.count + 1, sizeof *all);
    for (size_t i = 0; i < a.count + b.count; i++)
        all[i] = i < a.count ? a.values[i] : b.values[i - a.count];
    qsort(all, a.count + b.count, sizeof *all, compare);
    return all;
}

double statistics_median(struct sample sample) {
    FREED double *sorted = sort_together(sample, (struct sample){0});
    return sample.count ? (sorted[(sample.count - 1) / 2] + sorted[sample.count / 2]) / 2 : NAN;
}

static double u_of(struct sample a, struct sample b) {
    double u = 0;
    for (size_t i = 0; i < a.count; i++)
        for (size_t j = 0; j < b.count; j++)
            u += a.values[i] > b.values[j] ? 1 : a.values[i] == b.values[j] ? 0.5 : 0;
    return u;
}

double statistics_a12(struct sample a, struct sample b) {
    return u_of(a, b) / (double)(a.count * b.count);
}

// P(U <= u). The counts are the coefficients of the product of (1 - x^(n+i)) / (1 - x^i), i <= m.
static double exact_tail(size_t u, size_t m, size_t n) {
    FREED double *shares = memory_zeroed(u + 1, sizeof *shares);
    shares[0] = 1;
    for (size_t i = 1; i <= m; i++) {
        for (size_t k = u; k >= n + i; k--)
            shares[k] -= shares[k - n - i];
        for (size_t k = i; k <= u; k++)
            shares[k] += shares[k - i];
    }
    double tail = 0;
    for (size_t k = 0; k <= u; k++)
        tail += shares[k];
    for (size_t i = 1; i <= m; i++)
        tail *= (double)i / (double)(n + i);
    return tail;
}

double statistics_mann_whitney_p(struct sample a, struct sample b) {
    if (a.count > b.count)
        return statistics_mann_whitney_p(b, a);
    double pairs = (double)(a.count * b.count);
    double count = (double)(a.count + b.count);
    double u = fmin(u_of(a, b), u_of(b, a));
    FREED double *all = sort_together(a, b);
    double ties = 0;
    for (size_t first = 0, end = 0; first < a.count + b.count; first = end) {
        while (++end < a.count + b.count && all[end] == all[first])
            continue;
        ties += pow((double)(end - first), 3) - (double)(end - first);
    }
    if (ties == 0 && a.count <= EXACT_SAMPLE_MAX)
        return fmin(1, 2 * exact_tail((size_t)u, a.count, b.count));
    double variance = pairs / 12 * (count + 1 - ties / (count * (count - 1)));
    return variance > 0 ? fmin(1, erfc((pairs / 2 - u - 0.5) / sqrt(2 * variance))) : 1;
}

static double log_choose(size_t n, size_t k) {
    return lgamma((double)n + 1) - lgamma((double)k + 1) - lgamma((double)(n - k) + 1);
}

// The sum over all tables with these margins that are no likelier than this one.
double statistics_fisher_p(size_t a, size_t a_count, size_t b, size_t b_count) {
    double seen = log_choose(a_count, a) + log_choose(b_count, b);
    double p = 0;
    for (size_t i = a + b > b_count ? a + b - b_count : 0; i <= a_count && i <= a + b; i++) {
        double ways = log_choose(a_count, i) + log_choose(b_count, a + b - i);
        p += ways <= seen + 1e-9 ? exp(ways - log_choose(a_count + b_count, a + b)) : 0;
    }
    return fmin(p, 1);
}

double statistics_odds_ratio(size_t a, size_t a_count, size_t b, size_t b_count) {
    double extra = !a || !b || a == a_count || b == b_count ? 0.5 : 0;
    return ((double)a + extra) * ((double)(b_count - b) + extra) /
           (((double)b + extra) * ((double)(a_count - a) + extra));
}
