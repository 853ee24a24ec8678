// Runs the real afl-fuzz or libFuzzer on a target, under its budget.
#pragma once

#include "campaign/engine.h"
#include "campaign/fuzzer_log.h"

// Until the time is up, the user interrupts, the fuzzer ends, or the log says that the target isn't
// guarded. False if an instance failed; the others go on. `has_begun` says whether any got as far
// as fuzzing. What the instances leave running is for the caller to kill.
bool fuzzer_run(const struct fuzzer *fuzzer, struct fuzzer_log *log, bool *has_begun);
