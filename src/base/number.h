// Whole numbers, as people and spreadsheets write them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Takes 1234567, 1,234,567, 1.234.567, 1 234 567, 1'234'567 and 1234567.0. It refuses 1.234, which
// may be a fraction, and so it does 1,234 if `has_decimal_comma`.
// Returns NULL, or what is wrong, in words that follow the text.
const char *number_parse(const char *text, bool has_decimal_comma, uint64_t *number);
