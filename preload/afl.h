// What can be seen of AFL++ from outside its runtime: the environment, descriptors and file names,
// and the symbols that afl-cc exports. docs/afl.md says why each sign is the one to use.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Reads the environment. The next six need only this.
void afl_start(void);

// Whether an AFL++ tool started this process, or one of its ancestors.
bool afl_is_running_us(void);
// Whether the fork server's pipes were open when this program started.
bool afl_has_fork_server(void);
bool afl_is_cmplog(void);
bool afl_is_tool(const char *program);

// If AFL++ put its temporary file into this argument, copies the path out (PATH_MAX bytes).
bool afl_find_input_path(const char *argument, char *path);
bool afl_input_is_on_stdin(void);

// The runtime's variables; each is NULL if the target doesn't export it.
struct afl_runtime {
    void *persistent_loop;
    unsigned char *volatile *area_ptr;
    unsigned char **fuzz_ptr;
    uint32_t **fuzz_len;
    volatile uint32_t *server_started;
    uint32_t *connected;
    const uint32_t *final_location;
    const int *selective_coverage;
    unsigned char *previous_locations; // the main thread's
};

extern __attribute__((visibility("hidden"))) struct afl_runtime afl_runtime;

enum afl_harness {
    AFL_PLAIN,
    AFL_LOOP,         // has __AFL_LOOP
    AFL_DRIVER_LOOP,  // libAFLDriver, with arguments that lead it to its loop
    AFL_DRIVER_FILES, // libAFLDriver, given files: it never enters the loop
};

// Looks up the runtime and tells what kind of harness this is. The rest need this first.
enum afl_harness afl_inspect(char **argv);

// Whether this process has a fork server of its own, unlike a wrapper script.
bool afl_is_instrumented(void);
// Whether it calls __AFL_INIT. For start-up only.
bool afl_is_deferred(void);
// For just before a fork: whether it is the fork server's.
bool afl_is_server_forking(void);

// False unless the test case is passed in shared memory.
bool afl_shared_input_size(uint64_t *size);

// Where AFL++ 5 keeps its futex, from the start of the map; or 0.
uintptr_t afl_futex_offset(void);
// The coverage map, or NULL, and the size to which it could grow.
unsigned char *afl_attach_map(size_t *room);
