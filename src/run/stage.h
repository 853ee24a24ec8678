// Gives a target its input, in this thread's room.
#pragma once

#include "run/room.h"
#include "run/target.h"

// This thread's room; or NULL, which has been said.
struct room *stage_room(const struct target *target);
void stage_remove(void);

// For standard input: a descriptor for a copy that has no name; or -1, which has been said.
int stage_open(const char *input, struct content content);
// Closes it. Returns whether the target read from it.
bool stage_close(int fd);
