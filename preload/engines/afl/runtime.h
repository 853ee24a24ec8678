// AFL++'s runtime in the target: its symbols, and what kind of harness it is.
// docs/fuzzers.md says why each sign is the one to use.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sys/module.h"

#define AFL_LOCATIONS_SIZE 32

// The runtime's functions and variables; each is empty if it can't be found, or is too small.
struct afl_runtime {
    struct module_span persistent_loop;
    struct module_span manual_init;
    struct module_span auto_init;
    unsigned char *volatile *area_ptr;
    unsigned char **fuzz_ptr;
    uint32_t **fuzz_len;
    volatile uint32_t *server_started;
    uint32_t *connected;
    const uint32_t *final_location;
    const int *selective_coverage;
    unsigned char *previous_locations; // the main thread's
};

extern HIDDEN struct afl_runtime afl_runtime;

enum afl_harness {
    AFL_PLAIN,
    AFL_LOOP,         // has __AFL_LOOP
    AFL_RUST,         // afl.rs, which loops only if the test case is in shared memory
    AFL_DRIVER_LOOP,  // libAFLDriver, under a fork server or with arguments that lead it to loop
    AFL_DRIVER_FILES, // libAFLDriver, given files: it never enters the loop
};

static inline bool afl_harness_loops(enum afl_harness harness) {
    return harness == AFL_LOOP || harness == AFL_RUST || harness == AFL_DRIVER_LOOP;
}

// Looks up the runtime and tells what kind of harness this is. The rest need this first.
enum afl_harness afl_inspect(char **argv);

// Whether this process has a fork server of its own, unlike a wrapper script.
bool afl_is_instrumented(void);
// Whether afl.rs made the executable. This holds for a stripped one too.
bool afl_is_rust(void);
// Whether it calls __AFL_INIT. For start-up only.
bool afl_is_deferred(void);

// Where AFL++ 5 keeps its futex, from the start of the map; or 0.
uintptr_t afl_futex_offset(void);
// The coverage map, or NULL, and the size to which it could grow.
unsigned char *afl_attach_map(size_t *room);

// Under the command line: adds the edges of this execution to the record, if they are wanted.
void afl_store_edges(void);
