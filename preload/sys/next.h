// The functions behind our hooks: the next definition of each, usually glibc's.
#pragma once

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>
#include <wordexp.h>

#include "sys/attributes.h"

int __sigaction(int, const struct sigaction *, struct sigaction *); // no sanitizer intercepts it
pid_t _Fork(void); // glibc has it from 2.34 on; before that NEXT(_Fork) is NULL

// clang-format off
#define NEXT_FUNCTIONS(X)                                                                        \
    X(realloc) X(posix_memalign) X(aligned_alloc) X(memalign) X(valloc) X(pvalloc)               \
    X(mmap) X(mmap64) X(munmap) X(mremap) X(mprotect) X(sbrk) X(brk)                             \
    X(sigaction) X(signal) X(__sysv_signal) X(sigprocmask) X(pthread_sigmask)                    \
    X(sigwait) X(sigwaitinfo) X(sigtimedwait) X(signalfd) X(raise) X(kill) X(killpg)             \
    X(syscall) X(prctl) X(vfork) X(_Fork) X(clone) X(_exit) X(quick_exit) X(pthread_create)      \
    X(thrd_create) X(makecontext) X(sigaltstack) X(__sigaction) X(read) X(write)                 \
    X(posix_spawn) X(posix_spawnp) X(system) X(popen) X(execve) X(execvpe) X(fexecve) X(wordexp)
// clang-format on

// Each has a variable of its own, so that scripts/check-preload.sh sees which a file calls.
#define NEXT_DECLARE(name) extern HIDDEN void *NEXT_##name;
NEXT_FUNCTIONS(NEXT_DECLARE)
#undef NEXT_DECLARE

// It is looked up at its first use, which may be in a signal handler or before our constructor.
#define NEXT(name) \
    ((__typeof__(name) *)(NEXT_##name ? NEXT_##name : next_find(&NEXT_##name, #name)))

void *next_find(void **variable, const char *name);
