// Spares a target's start-up for the inputs that clearly pass.
//
// Such an input runs in a fork of the target, and every other one in a new process too. So a
// finding never rests on a fork. Some passes are checked against a new process as well.
#pragma once

#include "run/execute.h"

#define SCREEN_LANES 4

// Serves the inputs that the target can't tell apart by their paths.
struct lane {
    char *kind;  // their folder, and the ending of their names
    char *input; // the path that they run under
    struct server server;
    uint64_t fresh_ns; // the least that a new process has taken
    uint64_t wait;     // for so many more passes in new processes, before the next fork
    uint64_t passes;
    uint64_t checked_statuses[256 / 64];
};

// For one thread. It starts as zeroes.
struct screen {
    struct lane lanes[SCREEN_LANES];
    bool is_off;
    bool has_erred; // a fork and a new process have disagreed, so no fork's pass counts
};

// As `execute`. The outcome says whether it is a fork's.
bool screen_execute(struct screen *screen, struct target *target, const struct execution *execution,
                    struct outcome *outcome);

// It comes before execute_finish_thread.
void screen_close(struct screen *screen);
