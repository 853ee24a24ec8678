// Runs a target under gdb, with the library in the target only. Both return only if they fail.
#pragma once

#include "run/target.h"

// `stdin_fd` is the target's standard input, or 0 if it shares gdb's.
void debugger_run_gdb(const struct target *target, const char *input, int stdin_fd);

// Waits on loopback for a debugger to connect. Port 0 takes any that is free.
void debugger_run_server(const struct target *target, const char *input, int stdin_fd,
                         unsigned port);
