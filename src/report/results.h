// The results of a replay: a table, JSON and JUnit XML. Each is written a row at a time.
#pragma once

#include "base/json.h"
#include "core/settings.h"
#include "run/outcome.h"

void results_print_table(FILE *out, const result_list *results, const struct settings *settings);
void results_print_summary(FILE *out, const result_list *results);

// `defects` has, for each result, its defect as in failures.json or NULL.
bool results_save_json(const char *path, const result_list *results, const json_t *const *defects,
                       char *const *command, const struct settings *settings);
bool results_save_junit(const char *path, const result_list *results, const json_t *const *defects,
                        char *const *command, const struct settings *settings);
