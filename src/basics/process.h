// Child processes: starting them without a shell, waiting for them, and leaving none behind.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define PROCESS_INHERIT (-1)
#define PROCESS_NULL (-2)

struct process_request {
    const char *path;
    char *const *argv;
    char *const *environment; // NULL for ours
    int streams[3];           // a descriptor, PROCESS_INHERIT or PROCESS_NULL
    bool own_group;           // so that Ctrl-C doesn't reach it, and it can be killed whole
};

// Returns -1 with errno set. A file without #! is given to /bin/sh, as execvp does.
pid_t process_start(const struct process_request *request);
// The wait status.
int process_wait(pid_t pid);
// A wait status as a shell gives it: the exit status, or 128 + the signal.
int process_shell_status(int status);
// Whether it has ended. It is left to be waited for, so its pid stays its own.
bool process_has_ended(pid_t pid);

// The path that execvp would run, or NULL with errno ENOENT or EACCES.
char *process_find(const char *name);

// Whether it, or any descendant, is running or waiting for a core.
bool process_tree_is_busy(pid_t pid);

// Makes orphans our children, so that process_kill_descendants finds them all.
void process_adopt_orphans(void);
void process_kill_descendants(void);

// After this, SIGINT, SIGTERM and SIGHUP are only noted, and the descriptor becomes readable.
void process_catch_interrupts(void);
int process_interruption(void); // the signal, or 0
int process_interruption_fd(void);
void process_forget_interruption(void);

uint64_t process_now_ns(void);
unsigned process_core_count(void);
