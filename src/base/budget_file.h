// Settings as the user gave them, and the budget files that hold them.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "core/budget_line.h"
#include "core/resources.h"

// The values, and the text of those that were given, which is what the library gets.
struct budget {
    struct settings settings;
    const char *given[SETTINGS_COUNT];
};

// A bad value changes nothing. `source` names it in the message, as "--time" does.
bool budget_set(struct budget *budget, const struct setting *setting, const char *value,
                const char *source);
// For a value that is known to be good.
void budget_force(struct budget *budget, enum setting_index index, const char *value);

// Sets the defaults, and then what the FUZZBUDGET_ variables say.
bool budget_from_environment(struct budget *budget);

// Both say which line is bad. The second changes `text`, which has a NUL after its `length`.
bool budget_read_file(struct budget *budget, const char *path);
bool budget_parse(struct budget *budget, const char *path, char *text, size_t length);

// As lines that a shell can source.
// `prefix` starts each line.
void budget_write(FILE *out, const struct budget *budget, const char *prefix);
