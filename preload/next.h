// The functions behind our hooks: the next definition of each, usually glibc's.
#pragma once

#include <malloc.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
// For a buffer that is seldom touched. These are linked last, so that the small variables share a
// page or two: page faults are most of what starting costs.
#define LARGE __attribute__((section(".bss.zz_large")))
#define COLD __attribute__((cold, noinline))
// The default model calls __tls_get_addr, which is slow and may allocate.
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

// The malloc family apart from malloc and calloc, which hook_malloc.c keeps for its fast path.
#define NEXT_FUNCTIONS(X) \
    X(realloc)            \
    X(posix_memalign)     \
    X(aligned_alloc)      \
    X(memalign)           \
    X(valloc)             \
    X(pvalloc)            \
    X(mmap)               \
    X(mmap64)             \
    X(munmap)             \
    X(mremap)             \
    X(mprotect)           \
    X(sbrk)               \
    X(brk)                \
    X(sigaction)          \
    X(signal)             \
    X(__sysv_signal)      \
    X(sigprocmask)        \
    X(pthread_sigmask)    \
    X(sigwait)            \
    X(sigwaitinfo)        \
    X(sigtimedwait)       \
    X(signalfd)           \
    X(raise)              \
    X(syscall)            \
    X(vfork)              \
    X(posix_spawn)        \
    X(posix_spawnp)       \
    X(system)             \
    X(execve)             \
    X(execv)              \
    X(execvp)             \
    X(popen)

struct next_functions {
#define NEXT_FIELD(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    NEXT_FUNCTIONS(NEXT_FIELD)
#undef NEXT_FIELD
};

extern HIDDEN struct next_functions next_functions;

// Fills the whole table at once, so that no hook has to call dlsym later from a signal handler.
void next_resolve(void);

// Other libraries' constructors may run before ours, so every use checks. popen is filled last.
static inline const struct next_functions *next_table(void) {
    if (__builtin_expect(!next_functions.popen, 0))
        next_resolve();
    return &next_functions;
}

#define NEXT(name) (next_table()->name)

// dlsym that leaves no error behind for the target's dlerror. For start-up only.
void *next_lookup(void *handle, const char *name);

// True inside next_lookup. Old versions of dlsym allocate, and cope with being refused.
bool next_is_looking_up(void);
