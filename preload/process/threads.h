// The target's threads, for a limit on their depth and for naming an overflow. Each gets a stack
// for signals, because a handler can't run on one that is used up. With a limit, each gets a guard
// too.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sys/attributes.h"
#include "sys/stack_area.h"

struct thread;

// Before a thread is created. NULL if there is no memory, and the thread then goes unseen.
struct thread *threads_prepare(void *function, void *argument, bool waits);
// A thread that is to have a guard is prepared with `waits`. It then doesn't run until this call
// has told it the low end of its stack.
void threads_let_run(struct thread *thread, uintptr_t low);
// If it couldn't be created.
void threads_give_back(struct thread *thread);

// The functions that a prepared thread starts in, for pthread_create and for thrd_create.
void *threads_run(void *thread);
int threads_run_c11(void *thread);

// Guards all threads at this depth, now and as they start. With `measures`, threads_deepest works.
void threads_limit(uint64_t depth, bool measures);

// The thread whose guard covers this address, or NULL. For a fault of protection, a guard that
// another thread has just lifted counts too. For any other fault only a guard that is in place
// does; those are looked at because QEMU reports every fault as one of unmapped memory.
struct thread *threads_guarded_at(uintptr_t address, bool is_protected);
bool threads_lift_guard(struct thread *thread);
// Puts lifted guards back. With none missing it makes no system call.
void threads_restore_guards(void);

// The calling thread's stack, or NULL if it is unseen.
const struct stack_area *threads_own_area(void);
bool threads_is_own_guarded(void);

// threads_deepest is the deepest that any thread has been, rounded up to a page.
// threads_reset_deepest starts again from `depth`, but can clear only the calling thread's stack,
// so other live threads keep their depth.
uint64_t threads_deepest(void);
void threads_reset_deepest(uint64_t depth);

// Set in a child that is about to get its parent's threads back.
extern HIDDEN bool threads_survive_fork;
