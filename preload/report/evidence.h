// Stores stacks and findings in the record, for the command line to name and to group.
// Nothing is stored without the command line.
#pragma once

#include "core/record.h"
#include "sys/stack.h"

// Has crashes, and the command line's question to a hung process, store their stacks.
// `usage_noter` tells the supervisor what the execution has used so far.
void evidence_start(void (*usage_noter)(void));

// For a process that is about to die.
void evidence_note_last_usage(void);

// Whether this process has crashed or is about to be killed. The time that it takes from then on is
// the library's: unwinding a deep recursion is slow.
bool evidence_is_final(void);

void evidence_note_sanitizer_death(void);

// These two are called exclusively (sys/exclusive.h).
void evidence_store_trip(const struct record_finding *finding, const struct stack *stack);
void evidence_store_stack(struct record_stack *stored, const struct stack *stack);

// Samples the stack of a script, if this process runs one and `used` has risen enough since the
// last sample. The occasion is as in struct record_script_stack. It returns true in a copy of the
// process, which must go straight back to the target's code. The function is set by scripts/.
bool evidence_sample_script(unsigned occasion, uint64_t used, uint64_t allowed);
extern HIDDEN bool (*evidence_script_sampler)(unsigned occasion, uint64_t used, uint64_t allowed);
