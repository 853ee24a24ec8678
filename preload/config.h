// This process's settings, read from the environment once, at start-up.
#pragma once

#include "core/settings.h"
#include "next.h"

extern HIDDEN struct settings config;

// Sets the defaults, and `what` to the program's name.
void config_start(const char *program);

// Reads the variables. A bad value is named and ends the process.
void config_read(void);

// Warns of FUZZBUDGET_ variables that are no setting.
void config_warn_of_unknown(void);

// Adds `path` so that it still holds after the target changes directory.
void config_add_absolute(struct text *text, const char *path);
