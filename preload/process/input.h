// The size of the input, by the rules in docs/budget.md.
#pragma once

#include "core/budget.h"
#include "process/shared_record.h"

// Finds the input among the settings, on standard input and in the arguments, before main can
// change its arguments or directory. `earlier_size` is what an earlier program of this process
// needed. If `note_path` isn't NULL, it is given each path that could be an input, existing or not.
void input_find(char **argv, uint64_t earlier_size, void (*note_path)(const char *path));
// The size that was found, for struct engine.
uint64_t input_found_size(void);

// For a program that is about to be run, which is no input. `path` may be NULL.
void input_drop_program(const char *path);

// Where the size comes from. An engine that knows better changes it, and then calls input_publish.
struct record_input *input_origin(void);
// Copies the origin to the record. A process does this when it becomes the top one.
void input_publish(void);
void input_name_file(const char *path);

// 0 if it is unknown. The top process asks its engine at most once in an execution, and its
// children read the answer from the record.
uint64_t input_size(uint64_t epoch);

// For an engine that has the size at hand as an execution begins. It is then never asked.
static inline void input_give_size(uint64_t epoch, uint64_t size) {
    atomic_store_explicit(&shared_record->input_size, record_tag(epoch, budget_add(size, 1)),
                          memory_order_relaxed);
}

// If the command line is still passing a pipe on, waits until it has said how long that is.
void input_await_whole_size(void);

// Whether the size is the sum of several files.
bool input_is_ambiguous(void);
