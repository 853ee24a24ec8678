// What a sanitizer in this process says and does. clang links its malloc into the executable, ahead
// of ours; gcc's is in a library behind ours.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sys/stack.h"

// Looks for a sanitizer's interface. Until then there seems to be none.
void sanitizer_start(void);
bool sanitizer_is_present(void);

// The start of the sanitizer's own version of a libc function.
uintptr_t sanitizer_find_interceptor(const char *name);

// SIZE_MAX for a pointer that isn't a live block: that error is the sanitizer's to report.
size_t sanitizer_block_size(void *block);

// True once ASan has begun to report an error, which a budget must then not hide.
bool sanitizer_is_reporting(void);
// While this is set, the report is of a request past ASan's own limit, which is ours to judge.
void sanitizer_set_refusing(bool is_refusing);
bool sanitizer_is_refusing(void);
// The name of the error, as "heap-buffer-overflow", or "".
const char *sanitizer_error(void);

// For a sanitizer that tells of a request only after granting it. The third is for a tick that
// finds the time spent, and says whether it has interrupted such a request. A huge one takes long,
// and its size is the real finding, so the verdict waits. It waits for one request only.
void sanitizer_watch_granting(void);
void sanitizer_note_granted(void);
bool sanitizer_is_granting(void);

// If the stack is that of a request, leaves only the frames from its caller on.
void sanitizer_drop_own_frames(struct stack *stack);

// Whether this process is a symbolizer that a sanitizer started.
bool sanitizer_is_symbolizer(const char *program, char **argv);
