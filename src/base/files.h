// Files and paths. A function that fails has said why.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/memory.h"

// The whole file with a NUL after it, or NULL. A file above `most` bytes is refused.
char *files_read(const char *path, size_t most, size_t *length);
// Up to `capacity` bytes from its start. It says nothing, and returns 0 if it fails.
size_t files_read_start(const char *path, void *buffer, size_t capacity);

// Adds its bytes to a hash of base/hash.h.
bool files_hash(const char *path, uint64_t *hash);

// These two say nothing, and set errno. The second copies from the current offset to the end.
bool files_write_all(int fd, const void *data, size_t length);
bool files_copy(int from, int to);

// Output that appears whole or not at all. "-" is standard output, and a device or a pipe is
// written to directly.
struct files_output {
    FILE *file;
    char *path;
    char *temporary;
};

FILE *files_create(struct files_output *output, const char *path);
bool files_commit(struct files_output *output);
bool files_write(const char *path, const void *data, size_t length);
bool files_write_copy(const char *path, const char *original);

// Finds out before the work is done whether its result could be written. NULL passes.
bool files_can_create(const char *path);

// Waits for a lock on the file, which it makes if need be. Closing the descriptor gives it up.
// Returns -1 if it fails.
int files_lock(const char *path);

// The names in a folder, sorted. It says nothing if there is no such folder.
string_list files_list(const char *folder);

// With its parents; fine if it exists.
bool files_make_folder(const char *path);
void files_remove_tree(const char *path);

// A new folder, or a descriptor for a file with no name, in $TMPDIR.
char *files_temporary_folder(void);
int files_temporary(void);

// These say nothing. The first two take a printf format for the path.
__attribute__((format(printf, 1, 2))) bool files_is_folder(const char *format, ...);
__attribute__((format(printf, 1, 2))) bool files_exists(const char *format, ...);
bool files_size(const char *path, uint64_t *size); // of a regular file
bool files_is_stdout(const char *path);            // by its name, which may be NULL
bool files_are_same(const char *a, const char *b);
// By their text alone. A folder is within itself.
bool files_is_within(const char *path, const char *folder);
bool files_is_within_any(const char *path, const string_list *folders);
char *files_absolute(const char *path);
const char *files_base_name(const char *path);
