// The gauge of time.
//
// A POSIX timer stops an execution in flight. Those, unlike setitimer, end at exec and leave the
// target's alarm and SIGPROF alone. As its signal can be lost, time is judged at the end too.
#pragma once

#include <stdbool.h>

// In a loop: whether more than the floor has passed without a tick, and so without anyone looking.
bool timer_has_overslept(void);
