// A campaign's fuzzer, and what running it takes that differs between afl-fuzz and libFuzzer.
#pragma once

#include "run/target.h"

#define FUZZER_INPUT_MAX (UINT64_C(1) << 20) // the largest that either makes by itself

// For afl-fuzz.
enum fuzzer_mode {
    FUZZER_INSTRUMENTED, // or emulated
    FUZZER_STOCK,        // with the library's fork server
    FUZZER_BLIND,        // afl-fuzz -n
};

struct fuzzer {
    const struct fuzzer_engine *engine; // NULL if none can run
    const struct target *target;        // prepared
    char *seeds;                        // a folder
    const char *folder;                 // the campaign's
    const string_list *arguments;       // the user's, for afl-fuzz
    unsigned jobs;
    uint64_t duration_ns;
    uint64_t earlier_ms; // how long the campaign has run already
    uint64_t slowest_seed_ns;
    enum fuzzer_mode mode;
    bool has_hints;
    // It is called as the time is up, before the instances are stopped.
    void (*at_end)(void *context);
    bool (*is_searching)(void *context); // with no engine, the campaign lasts only while this holds
    void *context;
};

// One of the `jobs` processes, which may be started several times.
struct fuzzer_instance {
    unsigned index;
    char *name;
    char *log; // of its present process
    pid_t pid; // 0 once it has been waited for
};

enum fuzzer_ending { FUZZER_DONE, FUZZER_AGAIN, FUZZER_FAILED };

struct fuzzer_engine {
    const char *name; // of the program
    const char *project;
    const char *crash_advice; // how to build with ASan, for crashes that don't repeat
    // Adds to the target's environment, and returns the program's path as a new string. NULL means
    // a failure, which has been said.
    char *(*open)(const struct fuzzer *fuzzer, string_list *environment);
    string_list (*words)(const struct fuzzer *fuzzer, const struct fuzzer_instance *instance);
    // After its process has ended with this wait status. It sets `has_begun` if that got as far as
    // fuzzing.
    enum fuzzer_ending (*conclude)(const struct fuzzer_instance *instance, int status,
                                   bool *has_begun);
    // These may be NULL. The first is called now and then, and the second after the last process.
    void (*look)(const struct fuzzer_instance *instance);
    void (*close)(void);
};

extern const struct fuzzer_engine afl_engine, libfuzzer_engine;
