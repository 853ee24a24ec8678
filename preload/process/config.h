// This process's settings, read from the environment once, at start-up.
#pragma once

#include "core/settings.h"
#include "sys/attributes.h"

// Only config_change changes them afterwards. A limit that can't be enforced is lifted in
// limits.h instead.
extern HIDDEN const struct settings *const config;

// `program` is the default for `what`. A bad value is named and ends the process.
void config_read(const char *program);

bool config_is_given(enum setting_index index);

// Whether fuzzbudget-link.o has preloaded the library.
bool config_is_linked(void);

// For a child of the command line's fork server, before its execution begins.
void config_change(uint64_t time_ns, uint64_t input_size);

// Warns of FUZZBUDGET_ variables that are no setting.
void config_warn_of_unknown(void);

// Adds `path` so that it still holds after the target changes directory.
void config_add_absolute(struct text *text, const char *path);
