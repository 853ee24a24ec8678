// Writing HTML, in which users' text stays text.
#pragma once

#include "base/json.h"

// printf, but every %s argument is escaped. The others are %zu, %g and %%.
__attribute__((format(printf, 2, 3))) void html_write(FILE *out, const char *format, ...);

// The page's frame, with its styles and scripts.
void html_begin(FILE *out, const char *title);
void html_end(FILE *out);

// A chart that page.js draws from `data`, which this takes over.
void html_chart(FILE *out, const char *caption, json_t *data);

// A string for a chart's data.
json_t *html_label(const char *text);
