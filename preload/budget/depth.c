// The gauge of stack depth. Each thread has a guard at the limit (process/threads.h), so nothing is
// done until one faults.
#include <errno.h>

#include "budget/gauge.h"
#include "core/budget.h"
#include "process/config.h"
#include "process/engine.h"
#include "process/fuzzer.h"
#include "process/limits.h"
#include "process/output.h"
#include "process/state.h"
#include "process/supervisor.h"
#include "process/threads.h"
#include "report/trip.h"
#include "sys/signals.h"

// How far below its stack pointer a runtime may probe for room. Java goes furthest, with 80 KiB.
#define PROBE_REACH (128 * 1024)
// What a page's edge may add to a depth that is measured by pages.
#define PAGE_MAX (64 * 1024)

static bool is_whole_process;
static bool is_postponed;

static uint64_t limit(void) {
    return limits_floor(RESOURCE_STACK);
}

static struct trip trip_at(uint64_t epoch, uint64_t depth) {
    return (struct trip){
        .epoch = epoch, .kind = RESOURCE_STACK, .used = depth, .before = depth, .allowed = limit()};
}

// Returns whether the fault was at one of our guards. If the process survives the verdict, the
// guard is lifted and the faulting instruction runs again. The next execution puts the guard back.
static bool handle_fault(uintptr_t address, uintptr_t stack_pointer, bool is_protected) {
    engine_catch_up();
    struct thread *thread = threads_guarded_at(address, is_protected);
    if (!thread)
        return false;
    uint64_t epoch = state_epoch();
    const struct stack_area *area = threads_own_area();
    if (epoch && area && address + PROBE_REACH >= stack_pointer &&
        stack_area_holds(area, address)) {
        struct trip trip = trip_at(epoch, area->top - address);
        trip.is_interrupted = true;
        trip_judge(&trip);
    } else if (epoch) {
        output_warn(OUTPUT_GUARD_TOUCHED,
                    "%s touched the unused part of a thread's stack, as a garbage collector may, "
                    "so that thread is NOT limited for the rest of the execution",
                    config->what);
    }
    return threads_lift_guard(thread);
}

static void set_limit(uint64_t depth) {
    threads_limit(depth, supervisor_record || config->verbose);
}

// A fork server's children inherit the guard, so they pay nothing for it. honggfuzz takes any fault
// for a crash, so there the guard waits until the set-up is over.
static void start(void) {
    signals_watch_faults(handle_fault);
    is_postponed = fuzzer_is_honggfuzz();
    set_limit(is_postponed ? BUDGET_NONE : limit());
}

static void begin(uint64_t epoch, enum gauge_beginning how, uint64_t earlier) {
    int saved_errno = errno;
    if (is_postponed)
        set_limit(limit());
    is_postponed = false;
    is_whole_process = how == GAUGE_PROCESS;
    if (how != GAUGE_ITERATION)
        threads_reset_deepest(earlier);
    const struct stack_area *area = threads_own_area();
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (area && frame < budget_subtract(area->top, limit()) && stack_area_holds(area, frame)) {
        struct trip trip = trip_at(epoch, area->top - frame);
        trip_judge(&trip);
    } else {
        threads_restore_guards();
    }
    errno = saved_errno;
}

// A main stack that was smaller than the limit has no guard. The target may have enlarged it since.
static void judge(uint64_t epoch) {
    const struct stack_area *area = threads_own_area();
    if (!is_whole_process || !area || area->low || threads_is_own_guarded())
        return;
    struct trip trip = trip_at(epoch, area->top - stack_area_lowest_touched(area));
    trip.notes = RECORD_NOTE_AT_END;
    if (trip.used > budget_add(limit(), PAGE_MAX))
        trip_judge(&trip);
}

// If there was no verdict, a depth above the limit comes from rounding to pages or from work
// outside the execution, so the figure is capped at the limit.
static uint64_t used(uint64_t epoch) {
    return trip_is_reported(epoch, RESOURCE_STACK) ? threads_deepest()
                                                   : budget_min(threads_deepest(), limit());
}

const struct gauge depth_gauge = {.begin = begin, .judge = judge, .used = used, .start = start};
