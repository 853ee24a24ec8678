// Sizes and durations, as people type and read them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define UNITS_US UINT64_C(1000)
#define UNITS_MS (1000 * UNITS_US)
#define UNITS_SECOND (1000 * UNITS_MS)

// Both take "none" for BUDGET_NONE, and refuse what doesn't fit 64 bits.
bool units_parse_size(const char *string, uint64_t *bytes);
bool units_parse_duration(const char *string, uint64_t *duration_ns);

// Returned by value, so that `units_size(n).text` can be a printf argument.
struct units_text {
    char text[32];
};

// "72 bytes", "52.0 KiB"
struct units_text units_size(uint64_t bytes);
// "256 MiB" if that is exact, else "1000001 bytes". It parses back to the same value.
struct units_text units_size_exact(uint64_t bytes);

// Three significant digits: "1.05s", "500ms". A time used is rounded up and a time allowed is
// rounded down, so that a message never says that 500ms is over a budget of 500ms.
struct units_text units_duration(uint64_t duration_ns);
struct units_text units_duration_up(uint64_t duration_ns);
