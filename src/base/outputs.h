// The files that a command is going to replace, so that none of them is also one that it reads.
#pragma once

#include <stdbool.h>

// These say why if they fail, and pass a NULL path. Outputs are added before any thread is started.
bool outputs_add(const char *path, const char *flag);
// Whether this file, which need not exist yet, is none of the outputs.
bool outputs_spare(const char *path);
