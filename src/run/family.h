// The processes of one execution, seen from outside.
#pragma once

#include "base/process_table.h"
#include "run/channel.h"

// The top process, its descendants, and the orphans that we have adopted from them.
process_list family_list(pid_t top, const struct channel *channel);

// Whether any of them is running or waiting for a core.
bool family_is_busy(const process_list *family);

// The CPU time of the one that has used most.
uint64_t family_most_cpu_ns(const process_list *family);

// The memory that all of them have resident.
uint64_t family_resident_bytes(const process_list *family);

// For a target that has our standard streams: whether it is stopped, or waits for the user, for a
// slow reader of its output or for the writer of its input.
bool family_waits_for_others(const process_list *family);
