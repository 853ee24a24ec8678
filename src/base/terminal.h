// Colour and progress, which appear only on a terminal.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define TERMINAL_RED "\033[1;31m"
#define TERMINAL_BOLD "\033[1m"
#define TERMINAL_PLAIN "\033[0m"

// `code` if `stream` is a terminal and NO_COLOR isn't set, else "".
const char *terminal_colour(FILE *stream, const char *code);

// If it is set there is no bar, and `inform` says nothing.
extern bool terminal_is_quiet;

// A bar on standard error, redrawn at most ten times a second. Any thread may call these.
void progress_show(const char *label, uint64_t done, uint64_t total);
void progress_clear(void);

// "" for one, else "s".
static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
