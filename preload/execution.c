// What counts as one execution.
#include "execution.h"

#include <errno.h>
#include <pthread.h>

#include "aside.h"
#include "config.h"
#include "core/message.h"
#include "hunt/feedback.h"
#include "input.h"
#include "loop.h"
#include "meter.h"
#include "output.h"
#include "replay.h"
#include "signals.h"
#include "supervisor.h"
#include "timer.h"
#include "tree.h"
#include "trip.h"

enum phase {
    PHASE_OFF,     // nothing is charged, now or later
    PHASE_SERVER,  // a fork server, or the way to one
    PHASE_SETUP,   // before the first iteration
    PHASE_BETWEEN, // between two iterations
    PHASE_RUNNING,
};

static _Atomic enum phase phase;
static _Atomic uint64_t current_epoch;

static bool is_top;
static bool is_replay;
static bool has_loop;         // the harness has one, and we follow it
static bool is_whole_harness; // it has one, and we don't
static bool has_served;
static bool is_marked; // by fuzzbudget_begin and fuzzbudget_end
static bool has_seen_boundary;
static THREAD_LOCAL bool is_at_boundary;
static pid_t first_pid;

// Passed from the forking thread to its copy in the child.
static THREAD_LOCAL bool forking_as_server;
static THREAD_LOCAL uint64_t forking_epoch;

bool execution_is_top(void) {
    // The child of a vfork shares this memory with the top process.
    return is_top && (!tree_is_shared() || tree_record->top_pid == (uint32_t)getpid());
}

bool execution_is_whole_harness(void) {
    return is_whole_harness;
}

bool execution_is_near(void) {
    return phase == PHASE_SETUP || phase == PHASE_BETWEEN;
}

// Only the top process writes the epoch, and this runs in every iteration, so plain stores do.
static uint64_t begin(void) {
    uint64_t epoch = atomic_load_explicit(&tree_record->epoch, memory_order_relaxed) + 1;
    atomic_store_explicit(&tree_record->epoch, epoch, memory_order_release);
    atomic_store_explicit(&tree_record->bytes, record_tag(epoch, 0), memory_order_release);
    atomic_store_explicit(&tree_record->input_size, record_tag(epoch, 0), memory_order_release);
    atomic_store_explicit(&current_epoch, epoch, memory_order_release);
    atomic_store_explicit(&phase, PHASE_RUNNING, memory_order_release);
    return epoch;
}

// Children that are still running see the epoch change, and stop counting.
static void switch_off(void) {
    if (atomic_exchange(&phase, PHASE_OFF) != PHASE_OFF && is_top)
        tree_record->epoch++;
}

static void become_top(void) {
    is_top = true;
    tree_record->top_pid = (uint32_t)getpid();
    input_describe();
}

static void run_timed(uint64_t epoch) {
    current_epoch = epoch;
    phase = PHASE_RUNNING;
    timer_mark(epoch);
    timer_start(false);
}

// Sized at once, before the target can remove its input or exec another program.
static void run_whole_process(uint64_t epoch) {
    input_size(epoch);
    tree_stamp(epoch);
    run_timed(epoch);
}

static void wait_for_first_iteration(void) {
    if (has_loop)
        loop_mark_setup(!is_replay);
    has_seen_boundary = false;
    tree_record->epoch++;
    tree_stamp(0);
    phase = PHASE_SETUP;
    timer_start(true);
}

static void notice_first_iteration(void) {
    enum phase expected = PHASE_SETUP;
    if (!(has_loop ? loop_was_entered() : replay_server_would_fork()) ||
        !atomic_compare_exchange_strong(&phase, &expected, PHASE_BETWEEN))
        return;
    if (has_loop)
        loop_mark_iteration();
    uint64_t epoch = begin();
    timer_mark(epoch);
    if (is_replay)
        execution_prepare_child();
}

uint64_t execution_poll(void) {
    if (phase == PHASE_SETUP)
        notice_first_iteration();
    if (phase != PHASE_RUNNING)
        return 0;
    uint64_t epoch = current_epoch;
    if (is_top ? has_loop && loop_was_left() : epoch != tree_record->epoch) {
        if (is_top)
            trip_follow_child(epoch);
        switch_off();
        return 0;
    }
    return epoch;
}

static void warn_of_unseen_boundaries(const char *cause) {
    output_warn(
        OUTPUT_BOUNDARIES_UNSEEN,
        "%s is NOT guarded: the boundaries of its persistent loop can't be seen, because %s",
        config.what, cause);
}

bool execution_confirm(uint64_t epoch) {
    if (execution_poll() != epoch)
        return false;
    if (!is_top || !has_loop)
        return true;
    if (!has_seen_boundary && loop_went_round()) {
        warn_of_unseen_boundaries("it went round without calling raise or futex through libc");
        switch_off();
        return false;
    }
    // If this is not teardown, the count is judged again when the iteration ends.
    return is_at_boundary || !loop_may_be_left();
}

static void note_usage(uint64_t epoch) {
    char buffer[256];
    struct text text = TEXT_IN(buffer);
    message_add_usage(&text, &config, record_value(tree_record->bytes), timer_elapsed_ns(epoch),
                      &tree_record->input, input_size(epoch));
    output_note("%s %s", config.what, buffer);
}

static void conclude(uint64_t epoch) {
    meter_settle_and_judge();
    trip_follow_child(epoch);
    if (supervisor_record) {
        supervisor_note_use(RECORD_TIME, timer_elapsed_ns(epoch));
        supervisor_record->concluded |= is_top;
        supervisor_note_edges();
    }
    if (config.verbose && is_top)
        note_usage(epoch);
}

bool execution_end_iteration(void) {
    if (!is_top || !has_loop)
        return false;
    int saved_errno = errno;
    uint64_t epoch = execution_poll();
    has_seen_boundary = true;
    is_at_boundary = true;
    if (epoch)
        conclude(epoch);
    is_at_boundary = false;
    execution_cancel_iteration();
    if (is_replay) {
        switch_off();
        replay_exit();
    }
    errno = saved_errno;
    return true;
}

// A thread that trips takes the claim and then reads the phase; this writes the phase and then
// reads the claim. So a verdict is either given before the iteration ends, or not at all.
bool execution_cancel_iteration(void) {
    if (!is_top || !has_loop)
        return false;
    phase = PHASE_BETWEEN;
    aside_wait();
    return true;
}

void execution_begin_iteration(void) {
    if (is_marked)
        return;
    meter_forget();
    uint64_t epoch = begin();
    if (config.verbose)
        timer_mark(epoch);
}

void execution_prepare_child(void) {
    int saved_errno = errno;
    uint64_t epoch = execution_poll();
    if (epoch)
        input_size(epoch);
    tree_stamp(epoch);
    errno = saved_errno;
}

static void before_fork(void) {
    forking_as_server = phase == PHASE_SERVER && afl_is_server_forking();
    has_served |= forking_as_server;
    if (forking_as_server)
        feedback_check();
    meter_settle();
    execution_prepare_child();
    forking_epoch = execution_poll();
}

static void after_fork_in_child(void) {
    int saved_errno = errno;
    meter_forget();
    output_release_stderr();
    timer_forget();
    is_marked = false;
    if (forking_as_server) {
        become_top();
        if (has_loop)
            wait_for_first_iteration();
        else
            run_whole_process(begin());
    } else if (!forking_epoch) {
        phase = PHASE_OFF;
        is_top = has_loop = false;
    } else if (tree_is_shared()) {
        is_top = has_loop = false;
        run_timed(forking_epoch);
    } else {
        has_loop = false;
        run_whole_process(begin());
    }
    errno = saved_errno;
}

static void start(void) {
    first_pid = getpid();
    signals_start();
    pthread_atfork(before_fork, NULL, after_fork_in_child);
    meter_forget();
}

static bool loops(enum afl_harness harness) {
    return harness == AFL_LOOP || harness == AFL_DRIVER_LOOP;
}

void execution_start_top(uint64_t epoch, enum afl_harness harness) {
    start();
    is_whole_harness = loops(harness);
    is_top = true;
    // What an earlier program of this process found out about the input holds for this one too.
    if (!epoch || tree_record->input.source == RECORD_SOURCE_UNKNOWN) {
        become_top();
        tree_record->input_size = record_tag(epoch, 0);
    }
    run_whole_process(epoch ? epoch : begin());
}

void execution_start_child(uint64_t epoch) {
    start();
    run_timed(epoch);
}

void execution_start_server(enum afl_harness harness) {
    has_loop = loops(harness);
    if (has_loop && !loop_start()) {
        warn_of_unseen_boundaries("it doesn't export AFL++'s symbols; link it with afl-cc");
        return;
    }
    start();
    phase = PHASE_SERVER;
}

void execution_start_replay(enum afl_harness harness) {
    has_loop = loops(harness);
    is_replay = true;
    start();
    become_top();
    wait_for_first_iteration();
}

void execution_stop(void) {
    switch_off();
}

void execution_end_marked(void) {
    uint64_t epoch = execution_poll();
    if (!epoch)
        return;
    conclude(epoch);
    phase = PHASE_BETWEEN;
    aside_wait();
}

// A process that marks its own executions can't be part of an ancestor's.
static void take_over(void) {
    if (!first_pid) {
        has_loop = false;
        start();
    }
    if (!execution_is_top())
        tree_leave();
    is_marked = has_seen_boundary = true;
    is_whole_harness = false;
    input_give_size(0);
    become_top();
    timer_start(true);
}

void execution_begin_marked(uint64_t size) {
    if (phase == PHASE_SERVER)
        return;
    execution_end_marked();
    if (!is_marked)
        take_over();
    input_give_size(size);
    meter_settle();
    meter_forget();
    uint64_t epoch = begin();
    input_size(epoch);
    if (config.verbose || supervisor_record)
        timer_mark(epoch);
}

void execution_finish(void) {
    uint64_t epoch = execution_poll();
    if (epoch)
        conclude(epoch);
    aside_wait();
    if (phase == PHASE_SETUP && supervisor_record)
        supervisor_record->not_guarding = true;
    if (phase == PHASE_SETUP)
        output_warn(OUTPUT_ENDED_IN_SETUP, "%s ended before it reached %s, so nothing was guarded",
                    config.what, has_loop ? "__AFL_LOOP" : "__AFL_INIT");
    // An emulator's fork server forks without the target's libc knowing.
    else if (phase == PHASE_SERVER && !has_served &&
             (afl_is_instrumented() || getpid() != first_pid))
        output_warn(OUTPUT_ENDED_IN_SETUP,
                    "%s ended without a fork by AFL++'s fork server, so nothing was guarded",
                    config.what);
}
