// Checks what the library saw of an execution against the kernel's own figures.
#pragma once

#include <sys/resource.h>

#include "run/outcome.h"

// CPU time that the kernel counted and the library didn't, if it is so much that some process must
// have broken its allowance; otherwise 0. `usage` is of the top process and the children that were
// waited for.
uint64_t audit_unseen_ns(const struct record_supervised *shared, const struct rusage *usage,
                         const struct outcome *outcome);

// The peak of resident memory, if it is past the allowance and far beyond what the counted
// requests and mapped files explain; otherwise 0.
uint64_t audit_unseen_peak(const struct record_supervised *shared, const struct rusage *usage,
                           const struct outcome *outcome);

uint64_t audit_cpu_ns(const struct rusage *usage);

// The most memory that one process had resident. If the library couldn't read that, the kernel's
// figure stands in, which is never below our own.
uint64_t audit_resident_peak(const struct record_supervised *shared, const struct rusage *usage);
