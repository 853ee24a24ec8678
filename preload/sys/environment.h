// The environment, read and written directly: bash, for one, has a getenv and a setenv of its own.
#pragma once

#include <stdbool.h>
#include <stddef.h>

const char *environment_get(const char *name);

// The same in another environment, which may be NULL.
const char *environment_find(char *const *entries, const char *name);

size_t environment_count(char *const *entries);

// Fills `copy`, which has room for all the entries and a NULL, and returns it.
char **environment_copy_without(char **copy, char *const *entries, const char *name);

// Adds or replaces "NAME=value". The string is kept by pointer. For start-up only.
bool environment_put(const char *entry);
void environment_remove(const char *name);
