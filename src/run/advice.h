// What to install or to build with, so that a stack has source lines.
#pragma once

#include "run/outcome.h"

// Tells the user, once for each module, if the first of the target's own frames has no line.
void advice_on_lines(const struct outcome *outcome);
