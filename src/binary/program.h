// What kind of program a file is, and in which way it can be guarded.
#pragma once

#include <stdbool.h>

// Why the library can't get into this program, and the way out; or NULL if it can. A script is
// judged by its interpreter.
const char *program_obstacle(const char *path);
// The same for --trace.
const char *program_obstacle_to_tracing(const char *path);

bool program_is_libfuzzer(const char *path);
bool program_is_go(const char *path);
bool program_has_sanitizer(const char *path); // one that has shadow memory
bool program_gains_privileges(const char *path);
