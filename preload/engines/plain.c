// The engine of an ordinary process.
#include "engines/plain.h"

#include "budget/launch.h"

void plain_start(enum shared_record_role role, uint64_t epoch, struct engine sizer) {
    execution_start(sizer);
    state_set_top(role != ROLE_CHILD);
    // What an earlier program of this process found out about the input holds for this one too.
    if (role == ROLE_NONE ||
        (role == ROLE_TOP && shared_record->input.source == RECORD_SOURCE_UNKNOWN)) {
        execution_become_top();
        shared_record->input_size = record_tag(epoch, 0);
    }
    execution_run_process(role == ROLE_NONE ? 0 : epoch, launch_earlier_usage());
}
