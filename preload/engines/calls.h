// What the engines share whose fuzzer calls a harness again and again in one process, and shows us
// each call with its input's size.
#pragma once

#include "core/record.h"
#include "process/engine.h"

// Makes this process the top one of its own executions, even if it was part of another's, and
// awaits the first call. `is_top` says whether its present record is its own already.
void calls_start(struct engine chosen, enum record_source source, bool is_top);

// Around each call. If the harness uses fuzzbudget_begin, only that begins an execution.
void calls_begin(uint64_t input_size);
void calls_end(void);
