// Looks for a string in the loaded code and data. Fuzzers recognise their targets by such strings.
#pragma once

#include <stdbool.h>

bool signature_is_in_executable(const char *string);
// In any loaded object but this library.
bool signature_is_loaded(const char *string);
