// System V shared memory, which needs no descriptor and so survives whatever a target closes.
#pragma once

#include <stddef.h>

// A zeroed segment, or NULL with errno set. It is marked for removal at once, so it can't be left
// behind; Linux still lets others attach it by its id.
void *segment_create(size_t size, int *id);

// For an id that came from the environment, and so may be anyone's. NULL unless there is such a
// segment, of at least `least` bytes. Sets `size` to its size.
void *segment_attach(int id, size_t least, size_t *size);
void segment_detach(const void *memory);

// The id in this text, which must be nothing but digits of this base; or -1. The text may be NULL.
int segment_read_id(const char *digits, unsigned base);
