// Questions put to /proc, safe in a signal handler.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct proc_status {
    bool is_running;
    pid_t parent; // 0 if there is no such process
};

// Of a process or a thread.
struct proc_status proc_status(pid_t pid);

// Another running thread of this process that is likelier than the caller to have used up the
// time, or 0.
pid_t proc_busier_thread(void);
