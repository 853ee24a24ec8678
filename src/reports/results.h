// The results of a replay: a table, JSON and JUnit XML. Each is written a row at a time.
#pragma once

#include "analysis/outcome.h"
#include "core/settings.h"

void results_print(FILE *out, const result_list *results, const struct settings *settings);
bool results_save_json(const char *path, const result_list *results, char *const *command,
                       const struct settings *settings);
bool results_save_junit(const char *path, const result_list *results, char *const *command,
                        const struct settings *settings);

// "12%", or "400x" from ten times the budget up.
char *results_format_share(double share);
