// The kernel's count of the bytes that this process has written, from /proc/self/io.
//
// It covers all threads, also those that have ended. A child's count is added to it when the child
// is waited for. It starts at 0 after a fork, and goes on across an exec.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define WRITES_PATH "/proc/self/io"

// Sets errno if it fails. The file is kept open, because the target may shut itself out of /proc.
bool writes_read(uint64_t *count);

// After a fork, the open file is still the parent's.
void writes_enter_child(void);

// A number that changes whenever this process has waited for a child.
uint64_t writes_children_mark(void);
