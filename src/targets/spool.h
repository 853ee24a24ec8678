// Copies a pipe on standard input to a file, which has a size.
#pragma once

#include <stdbool.h>

// Leaves `fd` alone if there is no pipe. Unless the input `is_awaited`, it also leaves alone a
// pipe that stays silent for a second: a CI job's may never end.
bool spool_stdin(bool is_awaited, int *fd);
