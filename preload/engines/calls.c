// The calls of a harness, as executions.
#include "engines/calls.h"

#include <errno.h>
#include <string.h>

#include "budget/execution.h"
#include "budget/quick.h"
#include "core/budget.h"
#include "process/config.h"
#include "process/input.h"
#include "process/output.h"
#include "process/shared_record.h"
#include "process/supervisor.h"

static uint64_t given_size;

static uint64_t give_size(void) {
    return given_size;
}

// A shared record lets a child that the harness starts be charged to that call, while a child that
// the fuzzer starts between calls is not guarded. Under the command line we make no record of our
// own, because children must answer in the command line's.
static void find_own_record(bool is_top) {
    if (!is_top)
        shared_record_leave();
    if (!shared_record_is_shared() && !supervisor_record && !shared_record_create())
        output_warn(OUTPUT_NO_RECORD,
                    "no shared memory (%s), so child processes are each guarded alone",
                    strerror(errno));
}

void calls_start(struct engine chosen, enum record_source source, bool is_top) {
    execution_cancel();
    state_step(EVENT_STOP);
    find_own_record(is_top);
    chosen.input_size = give_size;
    chosen.works_between = true;
    execution_start(chosen);
    *input_origin() = (struct record_input){
        .source = config->input_size == BUDGET_NONE ? source : RECORD_SOURCE_INPUT_SIZE};
    execution_become_top();
    execution_await_loop();
}

void calls_begin(uint64_t size) {
    if (supervisor_record)
        supervisor_record->open_calls++;
    given_size = config->input_size == BUDGET_NONE ? size : config->input_size;
    if (engine.is_marked_by_calls || quick_begin(given_size))
        return;
    state_step(EVENT_ENTER);
    execution_begin_iteration(EVENT_NEXT, supervisor_record);
    input_give_size(state_last_epoch(), given_size);
}

void calls_end(void) {
    if (!engine.is_marked_by_calls && quick_end())
        return;
    execution_end(EVENT_END);
    quick_consider();
    if (supervisor_record)
        supervisor_record->open_calls--;
}
