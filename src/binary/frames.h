// Which frames of a stack are the target's own, and so say where a defect is.
#pragma once

#include "run/outcome.h"

// The C and C++ libraries, allocators, sanitizers, the linker's stubs, and the code that starts a
// program or a harness.
bool frames_is_runtime(const struct symbol *symbol);
// The same for a function that was inlined, by where its source is.
bool frames_is_runtime_line(const struct source_line *line);

// Whether the module runs scripts, so that its frames say little of what the script was doing.
bool frames_is_interpreter(const char *module);

// The innermost of a frame's lines that isn't the runtime's, or else the innermost of all.
const struct source_line *frames_own_line(const struct symbol *symbol);

// The outermost frame is at level 1. NULL past the innermost.
const struct symbol *frames_at_level(const struct trace *trace, size_t level);

// The first frame that isn't the runtime's, or else the first of all. NULL for an empty trace.
const struct symbol *frames_first_own(const struct trace *trace);

// The innermost frames that only report a failure: UBSan's handler, or the hook from which Rust's
// fuzzers abort at every panic.
size_t frames_count_reporting(const struct trace *trace);
