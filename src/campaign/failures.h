// failures.json: making it from a ledger, and reading it.
#pragma once

#include "campaign/ledger.h"

// One for each defect, in order of first appearance. It reorders the ledger's rows.
json_t *failures_from(struct ledger *ledger);

const char *failures_type_of(const json_t *failure);

// NULL if the file isn't an array of failures, which has been said.
json_t *failures_read(const char *path);
