// One execution's outcome, in words and in JSON. Its symbols must have been resolved.
#pragma once

#include "base/json.h"
#include "run/outcome.h"

// "in read_rows image.c:88", or with what is known of that.
char *outcome_text_of_place(const struct symbol *symbol, const struct source_line *line,
                            bool short_paths);

// The whole report: the library's message, with source lines and with where the bytes went.
void outcome_print(FILE *out, const struct outcome *outcome, const struct settings *settings);

json_t *outcome_json(const char *path, const struct outcome *outcome,
                     const struct settings *settings);
json_t *outcome_json_of_trace(const struct trace *trace);
