// The library's one signal, RECORD_SIGNAL, and how it stays ours whatever the target does.
#pragma once

#include "core/record.h"
#include "next.h"

// Installs the handler and unblocks the signal in this thread. From then on the hooks keep it so.
void signals_start(void);

bool signals_are_started(void);

// What the target believes the signal's disposition to be. Signals that aren't ours go there.
extern HIDDEN struct sigaction signals_target_action;

siginfo_t signals_info(enum record_signal value);
