// Reads the budget file of a program that has fuzzbudget-link.o. For start-up only.
#pragma once

#include "core/settings.h"

// Returns a bit for each setting that it gives. If the file is bad, it adds the reason to `error`.
uint32_t config_file_read(const char *path, struct settings *settings, struct text *error);
