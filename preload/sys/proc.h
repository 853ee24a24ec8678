// Questions put to /proc, safe in a signal handler.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "core/process_stat.h"

// Of a process or a thread. All of it is 0 if there is no such one.
struct process_stat proc_status(pid_t pid);

// Whether /proc/PID/NAME holds this short string. For start-up only.
bool proc_file_contains(pid_t pid, const char *name, const char *string);

// False if there is no telling, as before glibc 2.32. It asks libc, not /proc.
bool proc_has_one_thread(void);

void proc_each_other_thread(void (*visit)(pid_t thread, void *context), void *context);

// Has a fork copy even the memory that the target keeps from its children, as Node does its heap.
void proc_fork_all_memory(void);

// The running thread of this process that has used most time, if that is more than the caller's own
// over `divisor`; or 0.
pid_t proc_busier_thread(unsigned divisor);

// The most memory that this program has had resident, in bytes, or 0. getrusage would include the
// program that this process ran before, which may be the fuzzer.
uint64_t proc_resident_peak(void);
