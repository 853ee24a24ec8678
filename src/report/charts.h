// The report's pictures.
#pragma once

#include "grow/summary.h"
#include "report/campaigns.h"

// Cost against size, for each resource, with about `most` dots each. `budget` may be NULL,
// to draw no line. It frees the dots.
void charts_costs(FILE *out, struct dots dots[RESOURCES], const struct settings *budget,
                  size_t most);

// A defect's "growth": its cost against size, with the fitted line and the budget's.
void charts_growth(FILE *out, const struct growth_summary *growth, const struct settings *budget);

// One campaign's coverage, with its failures marked.
void charts_coverage(FILE *out, const struct campaign *campaign);

// For each label the median coverage, in a band from the least to the most.
void charts_bands(FILE *out, const struct campaign *campaigns, size_t count, uint64_t end_ms);
