// What a guarded program tells the next one that it starts, in RECORD_LAUNCH_VARIABLE.
//
// - After an exec it is still the same process, so the bytes and the time that it has used go on.
// - Under the command line, each program that is started must answer. One that doesn't was not
//   guarded, whatever the reason: it is static, runs as another user, or has lost LD_PRELOAD.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "budget/execution.h"

struct launch {
    unsigned ticket; // the program's entry among the record's paths, + 1; or 0
    char variable[64 + 17 * (RESOURCES + 1)];
};

// Before a program is started. `path` may be a bare name to search for. With `replaces` it takes
// the place of this one.
void launch_begin(struct launch *launch, const char *path, char *const *entries, bool replaces);
// The environment to start it with. `room` has space for the entries and two more.
char *const *launch_environment(struct launch *launch, char *const *entries, char **room);
// If it could not be started. It keeps errno.
void launch_cancel(const struct launch *launch);

// For system and popen, whose environment we can't add to.
void launch_begin_shell(struct launch *launch);

// At start-up, takes the variable out of the environment. Returns whether there was one.
bool launch_receive(void);
// Once the record has been joined.
void launch_answer(char **argv);
// What earlier programs of this process have used.
const struct execution_usage *launch_earlier_usage(void);
