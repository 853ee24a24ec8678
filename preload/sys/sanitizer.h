// What a sanitizer in this process says and does. clang links its malloc into the executable, ahead
// of ours; gcc's is in a library behind ours.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sys/module.h"
#include "sys/stack.h"

// Looks for a sanitizer's interface. Until then there seems to be none.
void sanitizer_start(void);
bool sanitizer_is_present(void);

// Finds a function of its interface even if that isn't exported; NULL if there is none.
void *sanitizer_lookup(const char *name);
// ASan can keep locals on the heap, to notice their use after a return. This ends that.
void sanitizer_use_true_stack(void);

// The sanitizer's own version of a libc function.
struct module_span sanitizer_find_interceptor(const char *name);

// SIZE_MAX for a pointer that isn't a live block: that error is the sanitizer's to report.
size_t sanitizer_block_size(void *block);

// True once ASan has begun to report an error, which a budget must then not hide.
bool sanitizer_is_reporting(void);
// While this is set, the report is of a request past ASan's own limit, which is ours to judge.
void sanitizer_set_refusing(bool is_refusing);
bool sanitizer_is_refusing(void);
// The name of the error, as "heap-buffer-overflow", or "".
const char *sanitizer_error(void);

// These are for a sanitizer that tells of a request only after granting it. A huge request takes
// long, and then its size is the real finding. So a tick that finds the time spent asks
// sanitizer_is_granting whether it has interrupted a request, and if so the verdict waits. It waits
// for one request only.
void sanitizer_watch_granting(void);
void sanitizer_note_granted(void);
bool sanitizer_is_granting(void);

// If the stack is that of a request, leaves only the frames from its caller on.
void sanitizer_drop_own_frames(struct stack *stack);

// Whether this process is a symbolizer that a sanitizer started.
bool sanitizer_is_symbolizer(const char *program, char **argv);
