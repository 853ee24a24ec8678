// Runs the real afl-fuzz on a target, under its budget.
#pragma once

#include "targets/target.h"

enum fuzzer_mode {
    FUZZER_INSTRUMENTED,
    FUZZER_STOCK, // with the library's fork server
    FUZZER_BLIND, // afl-fuzz -n
};

struct fuzzer {
    const struct target *target;  // prepared
    const char *seeds;            // a folder
    const char *folder;           // the campaign's
    const string_list *arguments; // the user's, for afl-fuzz
    unsigned jobs;
    uint64_t duration_ns;
    uint64_t earlier_ms; // how long the campaign has run already
    uint64_t slowest_seed_ns;
    enum fuzzer_mode mode;
    bool has_hints;
};

// Until the time is up, the user interrupts, or afl-fuzz ends. False if an instance failed;
// the others go on. `has_begun` says whether any got as far as fuzzing.
bool fuzzer_run(const struct fuzzer *fuzzer, bool *has_begun);
