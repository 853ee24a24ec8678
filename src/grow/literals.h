// The strings and regular expressions in a script's source.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef void literals_visitor(void *context, const char *text, size_t length, bool is_expression);

// With `is_javascript` its comments and /expressions/ are understood; otherwise # starts a comment.
// `source` has a NUL after it, and is changed.
void literals_each(char *source, size_t size, bool is_javascript, literals_visitor *visit,
                   void *context);
