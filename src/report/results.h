// The results of a replay: a table and JSON. Each is written a row at a time.
#pragma once

#include "core/settings.h"
#include "run/outcome.h"

void results_print_table(FILE *out, const result_list *results, const struct settings *settings);
void results_print_summary(FILE *out, const result_list *results);

bool results_save_json(const char *path, const result_list *results, char *const *command,
                       const struct settings *settings, bool has_gate);
