// The frames of Go's code, which has frame pointers and no unwind tables.
#pragma once

#include "trace/caller.h"

bool goroutine_step_out(struct cpu_frame *frame);
