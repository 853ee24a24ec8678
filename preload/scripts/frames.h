// Writes a script's frames into the record, for the files of the runtimes.
#pragma once

#include "core/record.h"

// The frames that follow go there.
void frames_start(struct record_script_stack *stack);

// `shared` is the end of `file` that is the same in any checkout. Returns false once there is no
// room for more.
bool frames_add(const char *function, const char *file, const char *shared, int line);

// A folder is given by its length in the path of a file, with its last slash.
bool frames_folder_has(const char *file, size_t length, const char *name);
// The folder that holds the file or the folder of this length; 0 if the path names none.
size_t frames_parent(const char *file, size_t length);
