// A triage's other files, and its closing lines.
#pragma once

#include "campaign/ledger.h"

// Writes failures.json, inputs.csv, coverage.csv and summary.json. It reorders the ledger's rows.
bool folder_save(const char *folder, struct ledger *ledger, json_t *failures);

void folder_print(FILE *out, const struct ledger *ledger, const json_t *failures);

// Writes source-coverage.csv, from what llvm-cov exported.
bool folder_save_source_coverage(const char *folder, const char *exported);
