// The modules and the memory of the one process that is being unwound, by way of libdw.
#pragma once

#include "trace/tasks.h"

// The others are for this task, and hold while it stays stopped.
void modules_open(const struct task *task);

bool modules_read(uint64_t address, void *buffer, size_t length);

// The file that an address lies in, or NULL. The offset is the one that addr2line takes.
const char *modules_locate(uint64_t address, uint64_t *offset);
// By the file's own symbol tables, or NULL.
const char *modules_function_name(uint64_t address);

enum modules_code {
    MODULES_BARE,          // no unwind table describes it
    MODULES_DESCRIBED,     // one does
    MODULES_SIGNAL_RETURN, // and says that a signal handler returns there
    MODULES_GO,
    MODULES_GO_RUNTIME,
};

enum modules_code modules_code_at(uint64_t address);

// Turns a frame's registers into its caller's, by the table for `address`.
bool modules_follow_table(uint64_t address, uint64_t registers[CPU_REGISTERS]);
