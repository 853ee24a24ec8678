// Gives each child of the input server the descriptors and timers that a new process would have.
// The children share each open file with one another, and a fork cancels timers.
#pragma once

#include <stdbool.h>

// At start-up, while standard input is still the command line's pipe.
bool heritage_start(void);

// Where the server stops.
void heritage_save(void);
// Whether an earlier child has taken bytes out of a pipe, or left some in it.
bool heritage_has_residue(void);

// In a child. `standard_input` is the path of a file that takes the place of that pipe, or empty.
void heritage_restore(const char *standard_input);
