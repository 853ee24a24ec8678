// The frames of Go's code, which has frame pointers and no unwind tables.
#pragma once

#include "tracing/step.h"

bool goroutine_step_out(struct frame *frame);
