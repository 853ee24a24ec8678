// A card for each failure: what it is, how bad, and how to replay it.
#pragma once

#include "base/json.h"

// A new array of the same failures, worst first.
json_t *cards_sorted(const json_t *failures);

// "allocation-budget-exceeded in read_rows (image.c:88)", as a new string.
char *cards_title(const json_t *failure);

// The first `most`, and a word on the rest. The first `open_count` show their stacks.
void cards_write(FILE *out, const json_t *sorted, const json_t *budget, size_t most,
                 size_t open_count);
