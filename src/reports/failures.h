// failures.json: making it from a ledger, comparing it with an earlier one, and printing it.
#pragma once

#include "reports/ledger.h"

// In order of first appearance. It reorders the ledger's rows.
json_t *failures_from(struct ledger *ledger);

// NULL if the file isn't an array of failures, which has been said.
json_t *failures_read(const char *path);

// The same for two failures that differ only in lines and offsets. A new string.
char *failures_loose_key(const json_t *failure);

// Sets "new" on each, and returns how many are.
size_t failures_mark_new(json_t *failures, const json_t *baseline);

// "read_rows (image.c:88)", as a new string.
char *failures_frame_text(const json_t *frame);

void failures_print(FILE *out, const json_t *failures);
