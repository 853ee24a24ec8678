// The tracer's loop: it follows threads, children and exec, and passes signals on.
#pragma once

#include <sys/types.h>

// For a process that has been seized and is about to exec. Returns when nothing is left to trace.
void tracer_run(pid_t top);
