// Gives a search of a campaign its time: all of it while it finds things, and otherwise a share.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct pace {
    double share;        // of each thread's time, once it has found nothing for a while
    uint64_t eager_ns;   // that while; it starts again with each find
    uint64_t earlier_ms; // how long the campaign has run before
    uint64_t started_ns;
    _Atomic uint64_t found_ns; // since then
    _Atomic bool is_over;
};

// Returns how far into the campaign this is, in ms.
uint64_t pace_note_find(struct pace *pace);

// Rests for as long as the work since `rested_ns` calls for, and sets that. It starts as 0, and
// each thread has its own. Returns false if the search is over.
bool pace_keep(const struct pace *pace, uint64_t *rested_ns);
