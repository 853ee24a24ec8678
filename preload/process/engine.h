// An engine is whatever marks executions and gives the input's size: a plain process, a fuzzer, or
// the target's own calls. Each is one file in engines/, which calls budget/execution.h at the
// boundaries that it sees. This is what the layers below may ask of it in return.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sys/attributes.h"

// Any function but the first may be NULL.
struct engine {
    // The size of the present input, or 0. It is asked at most once in an execution.
    uint64_t (*input_size)(void);
    // Acts on a boundary that no call has marked, if one has passed.
    void (*catch_up)(void);
    // The last check before a verdict: whether the execution is surely still running.
    bool (*confirm)(void);
    // Just before a fork: whether the child is to be an execution of its own, as a fork server's
    // is.
    bool (*is_serving_fork)(void);
    // In such a child.
    void (*enter_served_child)(void);
    // At the process's exit: warns if nothing was guarded.
    void (*finish)(void);

    bool is_marked_by_calls; // fuzzbudget_begin's, so no other boundary begins an execution
    bool works_between;      // other code than ours runs between two executions
    bool must_see_requests;  // outside an execution, each request has to lead to catch_up
    bool is_libfuzzer;       // reports have its wording, and its SIGABRT handler must run
    bool is_honggfuzz;
    unsigned notes; // for a report; see enum record_note
};

// All zero until an engine starts.
extern HIDDEN struct engine engine;

static inline void engine_catch_up(void) {
    if (engine.catch_up)
        engine.catch_up();
}
