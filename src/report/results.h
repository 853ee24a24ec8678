// The results of a replay: a table and JSON. Each is written a row at a time.
#pragma once

#include "base/json.h"
#include "core/settings.h"
#include "run/outcome.h"

void results_print_table(FILE *out, const result_list *results, const struct settings *settings);
void results_print_summary(FILE *out, const result_list *results);

// The same for the results of patterns.
void results_print_patterns(FILE *out, const result_list *patterns);
void results_print_pattern_summary(FILE *out, const result_list *patterns);
json_t *results_json_of_patterns(const result_list *patterns);

bool results_save_json(const char *path, const result_list *results, const result_list *patterns,
                       char *const *command, const struct settings *settings, bool has_gate);
