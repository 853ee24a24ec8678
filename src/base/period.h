// Long durations, as ISO 8601 writes them and as people read them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/units.h"

// "P2DT3H4M" or "PT1.5S". Years and months have no fixed length, and are refused.
bool period_parse(const char *text, uint64_t *duration_ns);

// "1.25s", "4m 10s", "2d 3h"
struct units_text period_format(uint64_t duration_ms);
