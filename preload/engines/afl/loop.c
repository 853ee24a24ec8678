// Follows a persistent harness round its loop.
#include "engines/afl/loop.h"

#include <errno.h>
#include <stddef.h>

#include "budget/execution.h"
#include "budget/timer.h"
#include "engines/afl/futex.h"
#include "engines/afl/runtime.h"
#include "process/config.h"
#include "process/output.h"
#include "sys/detour.h"
#include "sys/module.h"

#define MARK 0xa5
// CLASSIC instrumentation may hit any one slot of the map during set-up, but hardly all of these.
#define MAP_MARK_BYTES 4
// The loop zeroes all 32 bytes of __afl_prev_loc each time round, and edges use the first few.
// In a runtime where it is smaller, no byte of it is free for a mark.
#define LOCATIONS_MARK_OFFSET (AFL_LOCATIONS_SIZE - 1)

static struct module_span loop_code;
static uintptr_t futex_offset;
static unsigned char *live_map;
static volatile unsigned char *setup_mark;
static unsigned setup_mark_bytes;
static bool is_marked_in_map;
static bool is_selective; // the target can use __AFL_COVERAGE_OFF
static bool has_seen_boundary;
static THREAD_LOCAL bool is_at_boundary;
static THREAD_LOCAL _Atomic uint32_t *boundary_futex;
static void (*after_each_iteration)(void);

bool loop_can_be_followed(void) {
    if (!afl_runtime.area_ptr)
        return false;
    loop_code = afl_runtime.persistent_loop;
    is_selective = afl_runtime.selective_coverage && *afl_runtime.selective_coverage;
    futex_offset = afl_futex_offset();
    return loop_code.size > 0 && (afl_runtime.previous_locations || !is_selective);
}

static void mark_at(unsigned char *place, unsigned length) {
    setup_mark = place;
    setup_mark_bytes = length;
    for (unsigned i = 0; i < length; i++)
        setup_mark[i] = MARK;
}

// Leaves a mark that entering the loop will erase. The coverage map serves any thread, but only
// under a fork server does it stay in one place.
static void mark_setup(bool under_fork_server) {
    // __AFL_COVERAGE_DISCARD clears the map too.
    is_marked_in_map = (under_fork_server && !is_selective) || !afl_runtime.previous_locations;
    live_map = under_fork_server ? *afl_runtime.area_ptr : NULL;
    if (is_marked_in_map)
        mark_at(*afl_runtime.area_ptr, MAP_MARK_BYTES);
    else
        mark_at(afl_runtime.previous_locations + LOCATIONS_MARK_OFFSET, 1);
}

static bool was_entered(void) {
    // Without a fork server the runtime moves the map as it starts, and may free the old one.
    if (is_marked_in_map && !live_map && setup_mark != *afl_runtime.area_ptr)
        mark_at(*afl_runtime.area_ptr, MAP_MARK_BYTES);
    for (unsigned i = 0; i < setup_mark_bytes; i++)
        if (setup_mark[i] == MARK)
            return false;
    return true;
}

// After the last iteration the runtime points the map at a dummy.
static bool was_left(void) {
    return live_map && !is_selective && *afl_runtime.area_ptr != live_map;
}

// __AFL_COVERAGE_OFF points the map at the dummy too, so in a target that uses it the dummy proves
// nothing. Such a target may even start with coverage off, and then `live_map` is the dummy. So the
// real map is recognised by its alignment: only shared memory starts at a page's edge.
static bool may_be_left(void) {
    return live_map && is_selective && (uintptr_t)*afl_runtime.area_ptr % 4096 != 0;
}

// The loop erases this mark each time round. So went_round can tell that an iteration has ended,
// even if no hook saw the boundary.
static void mark_iteration(void) {
    if (afl_runtime.previous_locations)
        afl_runtime.previous_locations[LOCATIONS_MARK_OFFSET - 1] = MARK;
}

static bool went_round(void) {
    return afl_runtime.previous_locations &&
           afl_runtime.previous_locations[LOCATIONS_MARK_OFFSET - 1] != MARK;
}

void loop_warn_of_unseen_boundaries(const char *cause) {
    output_warn(
        OUTPUT_BOUNDARIES_UNSEEN,
        "%s is NOT guarded: the boundaries of its persistent loop can't be seen, because %s",
        config->what, cause);
}

void (*loop_start_observer)(void);

static void notice_start(void) {
    engine_catch_up();
    if (loop_start_observer)
        loop_start_observer();
}

void loop_notice_start_after(struct module_span function, const char *name) {
    if (!resource_is_on(config, RESOURCE_WRITTEN) && !resource_is_on(config, RESOURCE_STACK))
        return;
    errno = ENOENT;
    if (function.size < DETOUR_BYTES || !detour_once((void *)function.start, notice_start))
        output_warn(OUTPUT_START_UNSEEN,
                    "bytes written and depth are NOT limited in %s until its first allocation, "
                    "because %s can't be watched (errno %u)",
                    config->what, name, (unsigned)errno);
}

static void begin_first_iteration(void) {
    mark_iteration();
    if (is_at_boundary && timer_has_overslept())
        output_warn(OUTPUT_TIMER_LOST,
                    "time is NOT limited in the first iteration of %s, because it blocks or "
                    "ignores the timer's signal, SIGURG",
                    config->what);
    execution_begin_iteration(EVENT_NEXT, true);
    if (!live_map) // as for any process outside a fork server, the input is sized at once
        execution_prepare_child();
}

// No call marks the start of the first iteration, or the end of the last.
static void catch_up(void) {
    if (state_phase() == PHASE_SETUP && was_entered() && state_step(EVENT_ENTER))
        begin_first_iteration();
    if (state_phase() == PHASE_RUNNING && was_left())
        state_step(EVENT_STOP);
}

static bool confirm(void) {
    if (!has_seen_boundary && !engine.is_marked_by_calls && went_round()) {
        loop_warn_of_unseen_boundaries("it went round without calling raise or futex through libc");
        state_step(EVENT_STOP);
        return false;
    }
    if (boundary_futex && !afl_futex_hold(boundary_futex)) {
        output_warn(OUTPUT_VERDICT_LATE,
                    "an iteration of %s was found to be over budget only after afl-fuzz had gone "
                    "on to the next input, so that finding was dropped",
                    config->what);
        return false;
    }
    // If the loop may have ended, the excess may be the harness's teardown, so there is no verdict
    // now. If it hasn't ended, the count is judged again at the iteration's boundary.
    return is_at_boundary || !may_be_left();
}

static void finish(void) {
    if (state_phase() == PHASE_SETUP)
        output_warn(OUTPUT_ENDED_IN_SETUP,
                    "%s ended before it reached __AFL_LOOP, so nothing was guarded", config->what);
}

void loop_follow(bool under_fork_server, void (*after_iteration)(void)) {
    after_each_iteration = after_iteration;
    mark_setup(under_fork_server);
    execution_start((struct engine){.input_size = engine.input_size,
                                    .catch_up = catch_up,
                                    .confirm = confirm,
                                    .finish = finish});
    execution_await_loop();
    loop_notice_start_after(loop_code, "__afl_persistent_loop");
}

// A child that the harness forks has another engine.
static bool is_followed(void) {
    return engine.catch_up == catch_up;
}

bool loop_end_iteration(_Atomic uint32_t *futex) {
    if (!is_followed())
        return false;
    is_at_boundary = has_seen_boundary = true;
    boundary_futex = futex;
    execution_end(EVENT_END);
    if (futex)
        afl_futex_release(futex);
    boundary_futex = NULL;
    is_at_boundary = false;
    if (after_each_iteration)
        after_each_iteration();
    return true;
}

bool loop_cancel_iteration(void) {
    if (is_followed())
        execution_cancel();
    return is_followed();
}

void loop_begin_iteration(void) {
    if (!engine.is_marked_by_calls)
        execution_begin_iteration(EVENT_NEXT, false);
}

bool loop_is_caller(uintptr_t caller) {
    return module_span_holds(loop_code, caller);
}

// The second test is for a runtime that makes the call from a helper function.
bool loop_is_futex(uintptr_t caller, uintptr_t word) {
    return loop_is_caller(caller) || (futex_offset && word == (uintptr_t)live_map + futex_offset);
}
