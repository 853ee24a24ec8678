// A gauge measures one resource of core/resources.def. Each is one file in this folder.
//
// It watches the resource in its own way while an execution runs, and calls report/trip.h when the
// allowance is exceeded. execution.c tells it of everything else.
#pragma once

#include <stdint.h>

#include "sys/attributes.h"
#include "sys/seccomp.h"

enum gauge_beginning {
    GAUGE_PROCESS,         // the rest of this process is one execution
    GAUGE_ITERATION,       // one of many, which should cost no system call
    GAUGE_EXACT_ITERATION, // one of many, whose usage will be shown
};

// The functions after the first three may be NULL. None is called for a resource that is off.
struct gauge {
    // `earlier` is what this process has used in the programs that it ran before.
    void (*begin)(uint64_t epoch, enum gauge_beginning how, uint64_t earlier);
    // Trips if the allowance is exceeded by now.
    void (*judge)(uint64_t epoch);
    uint64_t (*used)(uint64_t epoch);

    void (*start)(void);        // once in a program, before any execution
    void (*prepare_loop)(void); // before the first of many iterations
    void (*before_fork)(void);
    void (*enter_child)(void); // after a fork: forgets what was the parent's
    // Before the target installs this seccomp filter, which is NULL for strict mode.
    void (*prepare_for_filter)(const struct sock_fprog *program);
    void (*finish)(void); // as the process ends, also outside an execution
};

#define RESOURCE(name, gauge_name, ...) extern HIDDEN const struct gauge gauge_name;
#include "core/resources.def"
