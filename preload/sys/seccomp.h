// The seccomp filters that the target has installed, as far as the hooks have seen them.
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

#define SECCOMP_ARGUMENTS 6

// Keeps a copy of a filter that is about to be installed. NULL stands for seccomp's strict mode.
void seccomp_add_filter(const struct sock_fprog *program);

// Whether a filter that isn't installed yet would let this system call through.
bool seccomp_would_allow(const struct sock_fprog *program, long number,
                         const long arguments[SECCOMP_ARGUMENTS]);

// Whether every filter would let this system call through.
bool seccomp_allows(long number, const long arguments[SECCOMP_ARGUMENTS]);
