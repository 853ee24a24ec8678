// Signals that ask a command to stop. They are only noted, so that it can finish its files.
#pragma once

#include <stdbool.h>

// After this, SIGINT, SIGTERM, SIGHUP and SIGQUIT make the descriptor readable, and end a blocking
// call with EINTR.
void interrupt_catch(void);
int interrupt_signal(void); // the signal, or 0
int interrupt_fd(void);
void interrupt_forget(void);

// After this, writing to a pipe that nobody reads fails, and no longer kills us.
void interrupt_catch_broken_pipe(void);
bool interrupt_has_broken_pipe(void);
