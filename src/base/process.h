// Child processes: starting them without a shell, and waiting for them.
#pragma once

#include <linux/filter.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define PROCESS_INHERIT (-1)
#define PROCESS_NULL (-2)

// Descriptors of namespaces, and of the root folder in them. The first may be -1.
struct process_view {
    int user_namespace;
    int mount_namespace;
    int root;
};

struct process_request {
    const char *path;
    char *const *argv;
    char *const *environment; // NULL for ours
    int streams[3];           // a descriptor, PROCESS_INHERIT or PROCESS_NULL
    // Ctrl-C then doesn't reach it, it has no terminal to be stopped by, and it can be killed
    // whole.
    bool own_session;
    // May be NULL. It runs in the child, which shares our memory, so it may only make system calls.
    // It sets errno if it fails.
    bool (*before_exec)(void *context);
    void *context;

    // Each may be NULL or 0.
    const struct process_view *view;
    const int *ruleset; // Landlock's
    const struct sock_fprog *filter;
    const char *directory;
    uint64_t file_size_most;
};

// Installs a signal handler, which a child that is being started must not run.
void process_catch(int number, const struct sigaction *action);

// The path has a slash. Returns -1 with errno set. A file without #! is given to /bin/sh, as execvp
// does.
pid_t process_start(const struct process_request *request);
// Calls a function in a child that has these CLONE_NEW flags, and that shares our memory and our
// descriptors. This thread waits meanwhile. Returns whether the function returned 0.
bool process_call(int (*function)(void *argument), void *argument, int flags);
// The only fork that this program makes. It aborts if a thread has ever been started, because the
// child could then find a lock held for ever.
pid_t process_fork(void);
// The wait status.
int process_wait(pid_t pid);
// A wait status as a shell gives it: the exit status, or 128 + the signal.
int process_shell_status(int status);
// Whether it has ended. It is left to be waited for, so its pid stays its own.
bool process_has_ended(pid_t pid);
// Whether it is a child of ours that hasn't been waited for.
bool process_is_child(pid_t pid);

// The path that execvp would run, or NULL with errno ENOENT or EACCES.
char *process_find(const char *name);
