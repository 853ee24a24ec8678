// The engine of an ordinary process: its whole run is one execution, or part of its ancestor's.
#pragma once

#include "budget/execution.h"
#include "process/shared_record.h"

// `epoch` is that of a record that was joined. `sizer` has the input_size and the notes to use.
void plain_start(enum shared_record_role role, uint64_t epoch, struct engine sizer);
