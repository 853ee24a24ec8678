// The command that a report gives for running one input again.
#pragma once

#include "run/target.h"

// A line for a shell that works from any folder. It uses `fuzzbudget run`; or `replay`, which works
// on a copy, if the target has been seen to change its input.
char *replay_line_for(const struct target *target, const char *input);

// A line that checks a pattern again.
char *replay_line_for_pattern(const struct target *target, const char *pattern);

// The target's own command for that input, with `before` in front of it.
char *replay_line_plain(const struct target *target, const char *input, const char *before);
