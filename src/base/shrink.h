// Shortens a string of bytes for as long as a test still accepts it.
#pragma once

#include <stddef.h>

enum shrink_answer { SHRINK_REJECTED, SHRINK_ACCEPTED, SHRINK_STOP };

typedef enum shrink_answer shrink_test(void *context, const char *data, size_t size);

// Works in place, and returns the new size. Unless it was stopped, no one byte can then be removed.
size_t shrink(char *data, size_t size, shrink_test *test, void *context);
