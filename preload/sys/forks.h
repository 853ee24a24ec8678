// Which process this memory belongs to, and who must hear when it forks.
//
// libc runs pthread_atfork's handlers only for fork itself. The hooks on _Fork, clone and syscall
// run the same ones through here.
#pragma once

#include <stdbool.h>

void forks_start(void);

// Either may be NULL. Each module calls it once.
void forks_watch(void (*before)(void), void (*in_child)(void));

void forks_prepare(void);
void forks_enter_child(void);

// Whether this is a child that runs in its parent's memory, as after vfork. It must leave the
// library's state alone, which is the parent's.
bool forks_is_borrowing(void);
