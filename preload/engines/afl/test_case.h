// The size of AFL++'s test case, which is another in each execution.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Decides where it will be. It takes the place of input_find.
void test_case_find(char **argv);

// Once the runtime has started: notes if it is passed in shared memory after all.
void test_case_look_at_memory(void);

// For struct engine.
uint64_t test_case_size(void);

// Whether this argument holds the path of AFL++'s temporary file.
bool test_case_is_named_in(const char *argument);
