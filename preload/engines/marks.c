// The engine of a target that marks its own executions.
#include "engines/marks.h"

#include "budget/execution.h"
#include "budget/meter.h"
#include "engines/afl/runtime.h"
#include "process/config.h"
#include "process/fuzzer.h"
#include "process/input.h"
#include "process/output.h"
#include "process/shared_record.h"
#include "process/supervisor.h"

static uint64_t given_size;

static uint64_t give_size(void) {
    return given_size;
}

// It takes the place of any other engine, but still hears from a fuzzer when its iteration ends.
// A process that marks its own executions can't be part of an ancestor's.
static void take_over(void) {
    execution_start((struct engine){.input_size = give_size,
                                    .catch_up = engine.catch_up,
                                    .confirm = engine.confirm,
                                    .is_marked_by_calls = true,
                                    .works_between = true,
                                    .is_libfuzzer = engine.is_libfuzzer,
                                    .is_honggfuzz = engine.is_honggfuzz});
    shared_record->has_marks = true;
    if (!state_is_top())
        shared_record_leave();
    input_origin()->source = RECORD_SOURCE_BEGIN;
    execution_become_top();
    execution_prepare_loop();
}

void marks_end(void) {
    engine_catch_up();
    if (!state_epoch())
        return;
    supervisor_note_partial();
    execution_end(engine.is_marked_by_calls ? EVENT_END : EVENT_PAUSE);
}

// With LOOP_ONLY there is no fork server, but the point where it would start counts the same, so
// that the harness is charged as it is under the fuzzer.
static bool is_before_fork_server(void) {
    if (state_phase() == PHASE_SETUP && afl_runtime.server_started)
        return !*afl_runtime.server_started;
    return execution_is_started() ? state_phase() == PHASE_SERVER : fuzzer_control_is_open();
}

void marks_begin(uint64_t size) {
    // A timer would kill the fork server, and a count would carry over to all its children.
    if (is_before_fork_server()) {
        output_warn(OUTPUT_EARLY_BEGIN,
                    "%s called fuzzbudget_begin before AFL++'s fork server had started, which has "
                    "no effect; call it after __AFL_INIT",
                    config->what);
        return;
    }
    marks_end();
    if (!engine.is_marked_by_calls)
        take_over();
    given_size = size;
    meter_settle(); // for a measured call that is open
    execution_begin_iteration(EVENT_BEGIN, supervisor_record);
    input_give_size(state_last_epoch(), size);
}
