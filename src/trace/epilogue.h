// Finds the caller of a function that has neither an unwind table nor a frame pointer, as musl's
// functions haven't. Each turns a frame's registers into its caller's, or returns false.
#pragma once

#include "trace/cpu.h"

// Follows the machine code to a return, and does to the stack what that code would.
bool epilogue_follow(uint64_t registers[CPU_REGISTERS]);

// For a function that never returns, such as abort: looks for a call to it in this many words of
// the stack.
bool epilogue_guess(uint64_t registers[CPU_REGISTERS], unsigned words);
