// The size of the input, by the rules in docs/budget.md.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Decides where the size comes from, before main can change its arguments or directory.
// Outside AFL++ it also sizes the files, once.
void input_start(char **argv);

// Replaces all that with a size that the harness gives.
void input_give_size(uint64_t size);

// Says in the record where the size comes from. The top process calls it as it becomes that.
void input_describe(void);

// 0 if it is unknown. The top process looks it up at most once in an execution, and its children
// read that from the record.
uint64_t input_size(uint64_t epoch);
