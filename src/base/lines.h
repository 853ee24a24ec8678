// The lines of a text file that people edit, however their editor saved it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// `where` is "PATH:NUMBER". It may change the line, and returns false after saying what is wrong.
typedef bool lines_handler(void *context, const char *where, char *line);

// Takes a byte order mark and any line ends, and refuses what isn't plain text. It changes `text`.
bool lines_read(const char *path, char *text, size_t length, lines_handler *handle, void *context);
