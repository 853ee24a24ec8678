// Users' text, made safe for where it is going. Each function returns a new string.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Valid UTF-8 without control characters: any other byte becomes \xNN.
char *quote_printable(const char *string);
bool quote_is_printable(const char *string);

// One word for a shell, quoted only if it must be. Unprintable bytes need bash's $'...'.
char *quote_shell(const char *word);
char *quote_command(char *const *words);

// Printable, and then escaped for XML or HTML, or quoted as a CSV field.
char *quote_markup(const char *string);
char *quote_csv(const char *string);

// Two digits for each byte; and back, as far as the digits go.
char *quote_hex(const void *data, size_t length);
char *quote_from_hex(const char *hex, size_t *length);

// `string` with each `from` replaced by `to`.
char *quote_replace(const char *string, const char *from, const char *to);
