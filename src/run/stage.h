// Gives a target a copy of its input, so that the user's file is safe from it.
//
// The copy has the file's name, and lies in a mirror of the file's folder. A target that reads a
// file beside its input, or up to two folders above it, therefore finds it. Whatever the target
// changes in that folder is put back before the next execution. Each thread has its own mirror.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define STAGE_NEIGHBOURS_MAX 20000

// What the copy holds: these bytes, or the file's own if `data` is NULL.
struct stage_content {
    const void *data;
    size_t size;
};

// For a command with @@. Returns the copy's path as a new string; or NULL, which has been said.
char *stage_set(const char *input, struct stage_content content);
// After the execution. It tells what the target did with the copy, as far as that can be seen.
struct stage_use {
    bool was_read;
    bool was_changed;
};
struct stage_use stage_restore(void);

// For standard input: a descriptor for a copy that has no name; or -1, which has been said.
int stage_open(const char *input, struct stage_content content);
// Closes it. Returns whether the target read from it, as far as can be told.
bool stage_close(int fd);

// Says how many threads there will be, which share the room for copies.
void stage_share_among(unsigned threads);

// Removes this thread's mirror.
void stage_remove(void);
