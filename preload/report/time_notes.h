// What a report can say of where the time went, besides its stack.
#pragma once

#include "core/record.h"

// Page faults are counted from here, and not from the start of the process.
void time_notes_start_counting(void);
// In a forked child, whose counts start from nothing.
void time_notes_forget(void);

// It is called exclusively (sys/exclusive.h).
void time_notes_add(struct record_finding *finding);
