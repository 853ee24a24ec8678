// What the engines share whose fuzzer calls a harness again and again in one process, and shows us
// each call with its input's size.
#pragma once

#include "core/record.h"
#include "process/engine.h"

// Whatever this process has been a part of, it becomes the top one of its own executions, and
// awaits the first. `is_top` says whether the record that it has is its own already.
void calls_start(struct engine chosen, enum record_source source, bool is_top);

// Around each call. If the harness uses fuzzbudget_begin, only that begins an execution.
void calls_begin(uint64_t input_size);
void calls_end(void);
