// Which frames of a stack are the runtime's. Only the others, the target's own, say where a defect
// is.
#pragma once

#include "binary/symbols.h"

// The C and C++ libraries, allocators, sanitizers, the linker's stubs, and the code that starts a
// program or a harness.
bool runtime_has(const struct symbol *symbol);
// The same for a whole module, which needs no symbols.
bool runtime_has_module(const char *module);
// The same for a function that was inlined, by where its source is.
bool runtime_has_line(const struct source_line *line);

// Whether the module runs scripts, so that its frames say little of what the script was doing.
bool runtime_is_interpreter(const char *module);
// Whether it is one of those that make machine code of a script as they run it.
bool runtime_compiles_at_run_time(const char *module);

// The innermost of a frame's lines that isn't the runtime's, or else the innermost of all.
const struct source_line *runtime_own_line(const struct symbol *symbol);

// The first frame that isn't the runtime's, or else the first of all. NULL for an empty trace.
const struct symbol *runtime_first_own(const struct trace *trace);

// The innermost frames that only report a failure: UBSan's handler, or the hook from which Rust's
// fuzzers abort at every panic.
size_t runtime_count_reporting(const struct trace *trace);
