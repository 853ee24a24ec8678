// Patterns as text, and the files that hold them. docs/growth.md describes the notation.
//
//     "<a" (" b" i "=''") × n "/>"
#pragma once

#include "grow/pattern.h"

#define NOTATION_VERSION 1
#define NOTATION_FILE_MAX ((size_t)8 << 20)
#define NOTATION_PIECES_MAX 256

extern const char *const notation_mend_names[MEND_KINDS];

// On one line, and without the file around an envelope's stream. A text of more than `longest`
// bytes loses its middle, and then can't be read back.
char *notation_format(const struct pattern *pattern, size_t longest);

// A sum of the lines that give the stream and its mends.
uint32_t notation_seal(const struct envelope *envelope);

// The whole file. `comment` is one line, or NULL.
void notation_write(FILE *out, const struct pattern *pattern, const char *comment);

// These say which line is bad. The second changes `text`, which has a NUL after its `length`.
bool notation_read(struct pattern *pattern, const char *path);
bool notation_parse(struct pattern *pattern, const char *path, char *text, size_t length);
