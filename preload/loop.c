// Where a persistent harness is in its loop.
#include "loop.h"

#include <stddef.h>

#include "afl.h"
#include "module.h"

#define MARK 0xa5
// CLASSIC instrumentation may hit any one slot of the map during set-up, but hardly all of these.
#define MAP_MARK_BYTES 4
// The loop zeroes all 32 bytes of __afl_prev_loc each time round, and edges use the first few.
#define LOCATIONS_MARK_OFFSET 31

static struct module_span loop_code;
static uintptr_t futex_offset;
static unsigned char *live_map;
static volatile unsigned char *setup_mark;
static unsigned setup_mark_bytes;
static bool is_selective;

bool loop_start(void) {
    if (!afl_runtime.area_ptr || !afl_runtime.previous_locations)
        return false;
    loop_code = module_function_span((uintptr_t)afl_runtime.persistent_loop);
    is_selective = afl_runtime.selective_coverage && *afl_runtime.selective_coverage;
    futex_offset = afl_futex_offset();
    return loop_code.size > 0;
}

void loop_mark_setup(bool under_fork_server) {
    // __AFL_COVERAGE_DISCARD clears the map too.
    bool in_map = under_fork_server && !is_selective;
    live_map = under_fork_server ? *afl_runtime.area_ptr : NULL;
    setup_mark = in_map ? live_map : afl_runtime.previous_locations + LOCATIONS_MARK_OFFSET;
    setup_mark_bytes = in_map ? MAP_MARK_BYTES : 1;
    for (unsigned i = 0; i < setup_mark_bytes; i++)
        setup_mark[i] = MARK;
}

bool loop_was_entered(void) {
    for (unsigned i = 0; i < setup_mark_bytes; i++)
        if (setup_mark[i] == MARK)
            return false;
    return true;
}

bool loop_was_left(void) {
    return live_map && !is_selective && *afl_runtime.area_ptr != live_map;
}

// A target may also start with coverage off, so the live map is told by its being shared memory,
// which alone is aligned to a page.
bool loop_may_be_left(void) {
    return live_map && is_selective && (uintptr_t)*afl_runtime.area_ptr % 4096 != 0;
}

void loop_mark_iteration(void) {
    afl_runtime.previous_locations[LOCATIONS_MARK_OFFSET - 1] = MARK;
}

bool loop_went_round(void) {
    return afl_runtime.previous_locations[LOCATIONS_MARK_OFFSET - 1] != MARK;
}

bool loop_is_caller(uintptr_t caller) {
    return module_span_holds(loop_code, caller);
}

// The second test is for a runtime that makes the call from a helper function.
bool loop_is_futex(uintptr_t caller, uintptr_t word) {
    return loop_is_caller(caller) || (futex_offset && word == (uintptr_t)live_map + futex_offset);
}
