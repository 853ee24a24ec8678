// Waits for an execution to end, and decides when it has gone on too long.
#pragma once

#include "run/channel.h"
#include "run/target.h"

struct watch {
    const struct target *target;
    const struct channel *channel;
    pid_t pid; // of the top process
    bool foreground;
    bool is_untimed;                   // the library has no time limit in this run
    int pidfd;                         // -1 before Linux 5.3
    int output;                        // a pipe with the target's output, or -1
    const _Atomic bool *is_called_off; // may be NULL

    uint64_t output_hash;
    uint64_t output_size;
    uint64_t hung_ns;      // how long it had run if it is a hang; otherwise 0
    uint64_t runaway_ns;   // the CPU time of a process whose timer failed to stop it; otherwise 0
    bool is_too_large;     // it has broken the budget of bytes, and has as much resident
    char left_running[16]; // the name of a process that outlived the wait; otherwise empty
};

// Whether we are interrupted, or nobody wants the outcome any more.
bool watch_is_abandoned(const struct watch *watch);

// Until the top process has ended, has to be stopped, or is abandoned. It isn't waited for.
void watch_top(struct watch *watch);

// After the top process has ended by itself: waits for the processes that it has left running, as
// long as they are busy and a second more.
void watch_the_rest(struct watch *watch);

// Reads what is left in the output pipe.
void watch_drain(struct watch *watch);
