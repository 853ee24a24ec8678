// The engine of honggfuzz's persistent mode: each iteration is an execution. Without that mode each
// process is one, as it is anywhere else.
#pragma once

#include <stdbool.h>

bool honggfuzz_is_persistent(char **argv);
// `is_top` is as for calls_start.
void honggfuzz_start(bool is_top);

// For any process under honggfuzz: has each report written where honggfuzz looks for a stack.
void honggfuzz_share_reports(void);
