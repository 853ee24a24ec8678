// Begins and concludes executions.
#include "budget/execution.h"

#include <errno.h>

#include "budget/gauge.h"
#include "budget/meter.h"
#include "core/budget.h"
#include "process/config.h"
#include "process/input.h"
#include "process/limits.h"
#include "process/output.h"
#include "process/shared_record.h"
#include "process/supervisor.h"
#include "report/death.h"
#include "report/trip.h"
#include "sys/exclusive.h"
#include "sys/forks.h"
#include "sys/signals.h"

static const struct gauge *const gauges[RESOURCES] = {
#define RESOURCE(name, gauge_name, ...) &gauge_name,
#include "core/resources.def"
};

#define EACH_GAUGE(kind) \
    EACH_RESOURCE (kind) \
        if (limits_are_on & 1U << (kind))

#define TELL_GAUGES(function)       \
    EACH_GAUGE (kind)               \
        if (gauges[kind]->function) \
    gauges[kind]->function()

void (*execution_observer)(void);

static bool is_finished;
static bool has_forked_in_pause;

// Passed from the forking thread to its copy in the child.
static THREAD_LOCAL bool is_served_fork;
static THREAD_LOCAL uint64_t forking_epoch;

static uint64_t present_epoch(void) {
    engine_catch_up();
    return state_epoch();
}

void execution_become_top(void) {
    state_set_top(true);
    input_publish();
}

// The input is sized at once, before the target can remove it or exec another program.
void execution_run_process(uint64_t epoch, const struct execution_usage *earlier) {
    if (epoch)
        state_join(epoch);
    else
        state_step(EVENT_BEGIN);
    if (state_is_of_top())
        execution_prepare_child();
    if (!earlier->is_handed_over)
        supervisor_note_timed_process();
    // If we have joined an execution, its record still holds the sums, so the earlier program's
    // part of them must not be added again.
    EACH_GAUGE (kind)
        gauges[kind]->begin(state_last_epoch(), GAUGE_PROCESS,
                            epoch && resources[kind].is_summed ? 0 : earlier->used[kind]);
}

void execution_prepare_loop(void) {
    supervisor_note_partial();
    TELL_GAUGES(prepare_loop);
}

void execution_await_loop(void) {
    state_step(EVENT_AWAIT);
    if (supervisor_record)
        supervisor_record->has_setup = true;
    shared_record_stamp(0);
    execution_prepare_loop();
}

void execution_begin_iteration(enum event event, bool is_wanted_exactly) {
    if (!state_step(event))
        return;
    if (supervisor_record)
        supervisor_record->iterations++;
    enum gauge_beginning how =
        is_wanted_exactly || config->verbose ? GAUGE_EXACT_ITERATION : GAUGE_ITERATION;
    EACH_GAUGE (kind)
        gauges[kind]->begin(state_last_epoch(), how, 0);
}

static void judge(uint64_t epoch) {
    trip_follow_child(epoch);
    EACH_GAUGE (kind)
        gauges[kind]->judge(epoch);
}

// Kept apart, because reading what was used takes system calls, and most executions don't need it.
COLD static void tell_usage(uint64_t epoch) {
    uint64_t used[RESOURCES] = {0};
    uint64_t most[RESOURCES] = {0}; // in any of the execution's processes
    bool has_passed = true;
    EACH_GAUGE (kind) {
        most[kind] = used[kind] = gauges[kind]->used(epoch);
        // The command line reads the sums from its record, unless this process has left that.
        if (supervisor_record && (!resources[kind].is_summed || !shared_record_is_shared())) {
            supervisor_note_use(kind, used[kind]);
            most[kind] = supervisor_record->used[kind];
        }
        has_passed = has_passed && !trip_is_reported(epoch, kind);
    }
    if (!state_is_of_top())
        return;
    if (supervisor_record)
        supervisor_record->concluded = true;
    if (has_passed && input_is_ambiguous())
        limits_warn_of_several_files(most);
    if (config->verbose)
        limits_note_usage(epoch, used);
}

static void conclude(uint64_t epoch) {
    judge(epoch);
    if (supervisor_record || config->verbose || input_is_ambiguous())
        tell_usage(epoch);
    if (execution_observer)
        execution_observer();
}

static void warn_if_paused(void) {
    // A harness may call fuzzbudget_begin only in its children. A shared record shows whether one
    // of them did. Without one we can't know, and give no warning.
    bool has_delegated =
        has_forked_in_pause && (!shared_record_is_shared() || shared_record->has_marks);
    if (state_phase() == PHASE_PAUSED && !has_delegated)
        output_warn(OUTPUT_LONE_END,
                    "%s called fuzzbudget_end but never fuzzbudget_begin, so what followed was "
                    "NOT guarded",
                    config->what);
}

void execution_end(enum event event) {
    int saved_errno = errno;
    uint64_t epoch = present_epoch();
    if (epoch)
        conclude(epoch);
    else if (event == EVENT_END && !engine.is_marked_by_calls)
        warn_if_paused();
    state_step(event);
    exclusive_wait();
    if (death_is_due)
        death_at_end();
    errno = saved_errno;
}

void execution_cancel(void) {
    state_step(EVENT_END);
    exclusive_wait();
}

void execution_prepare_child(void) {
    int saved_errno = errno;
    uint64_t epoch = present_epoch();
    if (epoch)
        input_size(epoch);
    shared_record_stamp(epoch);
    errno = saved_errno;
}

void execution_prepare_for_filter(const struct sock_fprog *program) {
    execution_prepare_child();
    EACH_GAUGE (kind)
        if (gauges[kind]->prepare_for_filter)
            gauges[kind]->prepare_for_filter(program);
}

void execution_note_usage(void) {
    uint64_t epoch = state_epoch();
    EACH_GAUGE (kind)
        if (epoch)
            supervisor_note_use(kind, gauges[kind]->used(epoch));
}

struct execution_usage execution_hand_over(void) {
    uint64_t epoch = present_epoch();
    struct execution_usage usage = {.is_handed_over = epoch};
    if (!epoch)
        return usage;
    judge(epoch);
    EACH_GAUGE (kind) {
        usage.used[kind] = gauges[kind]->used(epoch);
        if (usage.used[kind] > limits_floor(kind))
            usage.input_size = input_size(epoch);
    }
    return usage;
}

static void before_fork(void) {
    is_served_fork = engine.is_serving_fork && engine.is_serving_fork();
    has_forked_in_pause |= state_phase() == PHASE_PAUSED;
    TELL_GAUGES(before_fork);
    execution_prepare_child();
    forking_epoch = state_epoch();
}

// An ordinary child belongs to its parent's execution if they share a record. With the bare preload
// it is an execution of its own.
static void enter_child(void) {
    TELL_GAUGES(enter_child);
    output_release_stderr();
    is_finished = false;
    if (is_served_fork) {
        engine.enter_served_child();
        return;
    }
    engine = (struct engine){.input_size = engine.input_size, .notes = engine.notes};
    death_is_due = false;
    bool is_alone = forking_epoch && !shared_record_is_shared();
    state_set_top(is_alone);
    if (forking_epoch) {
        execution_run_process(is_alone ? 0 : forking_epoch, &(struct execution_usage){0});
    } else {
        state_step(EVENT_STOP);
        supervisor_note_partial();
    }
}

bool execution_is_started(void) {
    return engine.input_size;
}

void execution_start(struct engine chosen) {
    if (!execution_is_started()) {
        signals_start();
        death_revoke_lease = meter_settle;
        forks_watch(before_fork, enter_child);
        TELL_GAUGES(start);
    }
    engine = chosen;
}

void execution_finish(void) {
    if (is_finished)
        return;
    is_finished = true;
    if (supervisor_record && record_error_bit(errno))
        supervisor_record->last_errors |= record_error_bit(errno);
    uint64_t epoch = present_epoch();
    if (epoch) {
        conclude(epoch);
        supervisor_note_process_end();
    } else if (state_phase() == PHASE_OFF) {
        trip_follow_child(state_last_epoch()); // a loop's last iteration has no boundary
    }
    supervisor_note_resident_peak();
    exclusive_wait();
    if (death_is_due)
        death_at_exit();
    warn_if_paused();
    if (engine.finish)
        engine.finish();
    TELL_GAUGES(finish);
}

// A fork server calls _exit too, when afl-fuzz has gone, and has nothing to conclude. A child of
// vfork must leave its parent's execution alone.
void execution_finish_abruptly(void) {
    if (execution_is_started() && state_phase() != PHASE_SERVER && !forks_is_borrowing())
        execution_finish();
}
