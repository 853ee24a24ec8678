// The stack of a thread that is stopped. It is empty for one that isn't.
#pragma once

#include "trace/tasks.h"

// `most` is how many frames to look at, recursive ones included.
void unwind_anywhere(const struct task *task, struct stack *stack, unsigned most);

// For a thread at a request. The stack begins where the program called libc's allocator, as it does
// in the library. Returns the name of the function that it called, or RECORD_CALL_UNSEEN if there
// is none or the symbols don't show it.
const char *unwind_request(const struct task *task, struct stack *stack, unsigned most);

// These two are for a stack of the process that was unwound last. The first says whether it shows
// Go's runtime at its own work, such as starting or collecting garbage.
bool unwind_is_go_overhead(const struct stack *stack);
void unwind_store(struct record_stack *stored, const struct stack *stack);

// How long all unwinding has taken.
uint64_t unwind_spent_ns(void);
