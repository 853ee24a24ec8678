// Follows the library's log during a campaign. AFL++ hides all else that the library says.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

struct fuzzer_log {
    char *path;
    bool is_ours; // not the user's, so it may be emptied
    long offset;
    string_list gaps;     // the warnings which say that something went unguarded
    void *reported_sizes; // a tree of the sizes of the inputs that broke the budget
    bool has_unsized_report;
};

// Starts at the file's present end. It takes over `path`.
void fuzzer_log_start(struct fuzzer_log *log, char *path, bool is_ours);

// Reads what is new, and passes each warning on once.
void fuzzer_log_read(struct fuzzer_log *log);

// Whether the library may have aborted an input of this size.
bool fuzzer_log_has_report(const struct fuzzer_log *log, uint64_t input_size);

void fuzzer_log_free(struct fuzzer_log *log);
