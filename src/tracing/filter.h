// The seccomp filter that stops a target at the system calls that the tracer has to see.
#pragma once

#include <stdbool.h>

// For this process and all that it starts. Sets errno if it fails.
bool filter_install(bool watches_depth);
