// An environment for a child process, as a list of NAME=value.
#pragma once

#include "base/memory.h"

// Sets NAME=value, replacing any earlier value; a NULL value removes it.
void environment_set(string_list *environment, const char *name, const char *value);
const char *environment_value(const string_list *environment, const char *name);
// Puts `defaults` before the user's own options, which thereby win.
void environment_add_options(string_list *environment, const char *name, const char *defaults);
string_list environment_copy(char *const *entries);
