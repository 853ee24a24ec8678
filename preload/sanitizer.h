// Working beside ASan and its kin. clang links their malloc into the executable, ahead of ours;
// gcc's is in a library behind ours.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Looks for a sanitizer's interface. The functions below need this first.
void sanitizer_start(void);
bool sanitizer_is_present(void);

// Counts through the sanitizer's allocation hooks. Returns false if there are none.
bool sanitizer_count_requests(void);

// SIZE_MAX for a pointer that isn't a live block: that error is the sanitizer's to report.
size_t sanitizer_block_size(void *block);

// True once ASan has begun to report an error, which a budget must then not hide.
bool sanitizer_is_reporting(void);

// The name of that error, as "heap-buffer-overflow", or "".
const char *sanitizer_error(void);

// Whether this process is a symbolizer that a sanitizer started.
bool sanitizer_is_symbolizer(const char *program, char **argv);
