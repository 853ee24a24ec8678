// The arguments and the environment that afl-fuzz is run with.
#pragma once

#include "running/target.h"

enum fuzzer_mode {
    FUZZER_INSTRUMENTED,
    FUZZER_STOCK, // with the library's fork server
    FUZZER_BLIND, // afl-fuzz -n
};

struct fuzzer {
    const struct target *target;  // prepared
    char *seeds;                  // a folder
    const char *folder;           // the campaign's
    const string_list *arguments; // the user's, for afl-fuzz
    unsigned jobs;
    uint64_t duration_ns;
    uint64_t earlier_ms; // how long the campaign has run already
    uint64_t slowest_seed_ns;
    enum fuzzer_mode mode;
    bool has_hints;
};

// `log` is the file for the library's reports and warnings.
bool fuzzer_command_environment(const struct fuzzer *fuzzer, const char *log,
                                string_list *environment);

// For the instance with this name and number.
string_list fuzzer_command_words(const struct fuzzer *fuzzer, const char *program, const char *name,
                                 unsigned index);
