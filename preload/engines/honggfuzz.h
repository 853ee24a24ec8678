// The engine of honggfuzz's persistent mode: each iteration is an execution. Without that mode each
// process is one, as it is anywhere else.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define HONGGFUZZ_CONTROL_FD 1023

bool honggfuzz_is_persistent(char **argv);
// `is_top` is as for calls_start.
void honggfuzz_start(bool is_top);

// For each write to that descriptor and each read from it, in any program.
void honggfuzz_before_write(size_t length);
void honggfuzz_after_read(const void *data, ssize_t length);

// For any process under honggfuzz: has each report written where honggfuzz looks for a stack.
void honggfuzz_share_reports(void);
