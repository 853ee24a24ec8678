// A runtime that can say where its script is. To add one, write a file that defines such a struct,
// and list it in scripts/sample.c.
//
// Its functions run in a throw-away copy of the process, which may have been interrupted anywhere.
// So they can use the runtime's public interface, though that allocates: if they crash or hang,
// only the copy is lost.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "sys/module.h"

// Calls the function of this name, which has this type.
#define RUNTIME_CALL(type, name, ...) ((type)module_lookup(name))(__VA_ARGS__)

struct script_runtime {
    const char *symbol; // that a process has if it holds this runtime
    // Calls frames_add for each of this thread's frames, the innermost first.
    void (*read_frames)(void);
    // May be NULL. For when that finds none: has the runtime call `callback` at its next safe
    // point.
    void (*interrupt)(void (*callback)(void));
};

extern HIDDEN const struct script_runtime python_runtime, node_runtime;
