// The hunting aids, each off unless it is asked for. The library can be linked without them.
#pragma once

#include "sys/attributes.h"

// NULL in such a library. With the fork server of a stock binary, it returns in each child.
HIDDEN __attribute__((weak)) void hunt_start(void);
