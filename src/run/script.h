// The stacks of a script, as the library has sampled them, in place of its interpreter's.
#pragma once

#include "run/outcome.h"

// What a place calls the code that is in no function with a name.
#define SCRIPT_TOP_LEVEL "top_level"

// If the script was sampled on this occasion, the evidence becomes the script's, and keeps what it
// held as `native`.
void script_replace_evidence(const struct record_scripts *scripts, unsigned occasion,
                             struct evidence **evidence);

// The same for one stack, which takes the last sample.
void script_replace_trace(const struct record_scripts *scripts, unsigned occasion,
                          struct trace *trace);

// Why a finding in an interpreter has no frames of its script; or NULL.
const char *script_gap(const struct outcome *outcome);
