// Passes a pipe on our standard input to the target, and counts it on the way.
//
// The pipe may not be the target's input at all, as in `find | while read f; do fuzzbudget run`. So
// the target is shown what is in it, and only what it has read is taken out. There is one
// exception: if the target has begun to read and is about to break its budget, and the rest doesn't
// fit into the pipe, that is spooled to a file, because the verdict depends on the whole size.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/record.h"

#define RELAY_SIZE_MAX (UINT64_C(1) << 30) // what is spooled at most

// Whether our standard input is a pipe or a socket.
bool relay_is_needed(void);

// Waits until the pipe has ended, is full, or has been silent for a second. Returns its size if it
// has ended, and otherwise RELAY_SIZE_MAX. It takes nothing out.
uint64_t relay_settle(void);

// Returns the descriptor for the target's standard input; or -1, which has been said.
// `names_a_file` is whether the command names a file, which is then likelier to be the input.
int relay_start(struct record *record, bool names_a_file);

// Whether the target has had all there is so far, and more may come.
bool relay_is_starved(void);
// The same, and this path leads to the target's pipe.
bool relay_is_starved_at(const char *path);
// Whether it is starved, and the pipe seems to be its input.
bool relay_is_awaited(void);

struct relay_end {
    bool counts;         // as input; if so, its size is left in the record
    bool is_whole;       // that is all of it
    bool was_overstated; // the library was given a larger size meanwhile
};
struct relay_end relay_stop(void);
