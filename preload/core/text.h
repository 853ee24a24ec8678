// Text built in a fixed buffer, without stdio, so that it works inside malloc and signal handlers.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Always NUL-terminated. What doesn't fit is dropped, and `truncated` is set.
struct text {
    char *data;
    size_t capacity;
    size_t length;
    bool truncated;
};

struct text text_in(char *buffer, size_t capacity);
#define TEXT_IN(array) text_in(array, sizeof(array))

void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);

// A subset of printf: %s, %%, and %u or %x with the modifiers l, ll and a 0-padded width.
// Control characters in a %s argument come out as \xNN, so a file name can't forge a line.
__attribute__((format(printf, 2, 3))) void text_format(struct text *text, const char *format, ...);
void text_vformat(struct text *text, const char *format, va_list arguments);

// Returns what follows `prefix` in `string`, or NULL if it starts otherwise.
const char *text_after(const char *string, const char *prefix);
__attribute__((nonnull)) bool text_starts_with_any(const char *string, const char *const *prefixes,
                                                   size_t count);

// Reads digits of base 10 or 16, in lower case, and moves `string` past them. It saturates.
uint64_t text_read_number(const char **string, unsigned base);
// Reads one field of a list such as "1f:0:a2", in base 16, with the colon after it.
uint64_t text_read_field(const char **string);

// Whether the first `length` bytes of `string` are `word`, ignoring ASCII case.
bool text_is_word(const char *string, size_t length, const char *word);
// The same for as many bytes as `word` has.
bool text_starts_with_word(const char *string, const char *word);

// These read a file that people edit. text_first_line steps over a byte order mark. text_cut_line
// puts a NUL in place of the line's LF, CR or CRLF, and returns the next line.
char *text_first_line(char *text);
char *text_cut_line(char *line);
