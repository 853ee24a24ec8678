// What this process allows of each resource: the settings, less the limits that it can't enforce.
#pragma once

#include "core/resources.h"
#include "sys/attributes.h"

// Takes the limits from the settings. This and limits_lift are for before an execution begins.
void limits_start(void);

// A bit for each resource that is measured.
extern HIDDEN unsigned limits_are_on;
void limits_lift(enum resource kind);

// What any input is allowed, or BUDGET_NONE.
uint64_t limits_floor(enum resource kind);

// What this execution's input is allowed. Finding its size may take a system call.
uint64_t limits_allowed(uint64_t epoch, enum resource kind);

// The bound to compare `used` with. While `used` is within the floor it is the floor, which takes
// no system call. After that it is the input's whole allowance.
uint64_t limits_bound(uint64_t epoch, enum resource kind, uint64_t used);

// Warns if the smallest of several files that were counted would not have allowed this much.
void limits_warn_of_several_files(const uint64_t used[RESOURCES]);

// The two lines of VERBOSE.
void limits_note_budget(void);
void limits_note_usage(uint64_t epoch, const uint64_t used[RESOURCES]);
