// AFL++'s QEMU mode. Its fork server is in the emulator, so the target's libc knows of no fork.
#pragma once

#include <stdbool.h>

// For a fork server's process that has no instrumentation, and so may be emulated. It adds to the
// engine what notices a fork by the emulator. The child then runs the handlers of a fork.
void emulator_watch(void);

// Whether this process is such a child.
bool emulator_has_forked(void);
