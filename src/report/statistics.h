// The tests and effect sizes by which campaigns are compared. They agree with scipy's defaults.
#pragma once

#include <stddef.h>

#define STATISTICS_SAMPLE_MIN 4

struct sample {
    double *values;
    size_t count;
};

// NAN for an empty sample.
double statistics_median(struct sample sample);

// How often a value of `a` is above one of `b`, with ties as halves: Vargha and Delaney's A12.
double statistics_a12(struct sample a, struct sample b);
// Two-sided.
double statistics_mann_whitney_p(struct sample a, struct sample b);

// Of `a` hits in `a_count` tries against `b` in `b_count`. Two-sided.
double statistics_fisher_p(size_t a, size_t a_count, size_t b, size_t b_count);
double statistics_odds_ratio(size_t a, size_t a_count, size_t b, size_t b_count);
