// Runs the real afl-fuzz on a target, under its budget.
#pragma once

#include "targets/target.h"

struct fuzzer {
    const struct target *target;  // prepared
    const char *seeds;            // a folder
    const char *folder;           // the campaign's
    const string_list *arguments; // the user's, for afl-fuzz
    unsigned jobs;
    uint64_t duration_ns;
    uint64_t earlier_ms; // how long the campaign has run already
    uint64_t slowest_seed_ns;
    bool is_blind; // afl-fuzz -n
};

// Until the time is up, the user interrupts, or afl-fuzz ends. False if that failed.
bool fuzzer_run(const struct fuzzer *fuzzer);
