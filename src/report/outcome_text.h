// One execution's outcome, in words and in JSON. Its symbols must have been resolved.
#pragma once

#include "base/json.h"
#include "run/outcome.h"

// What went wrong, in one line.
char *finding_headline(const struct outcome *outcome, const struct settings *settings);
// The same, with how far it got if it was let go on past its budget.
char *finding_headline_and_reach(const struct outcome *outcome, const struct settings *settings);

// "in read_rows image.c:88", or with what is known of that.
char *finding_place(const struct symbol *symbol, const struct source_line *line, bool short_paths);

// "xmalloc (util.c:9), from read_rows (image.c:88)": the first few of the target's own frames.
char *finding_callers(const struct trace *trace);

// The whole report: the library's message, with source lines and with where the bytes went.
void finding_print(FILE *out, const struct outcome *outcome, const struct settings *settings);

json_t *finding_json(const char *path, const struct outcome *outcome,
                     const struct settings *settings);
json_t *finding_trace_json(const struct trace *trace);
