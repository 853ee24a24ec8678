// The memory of one thread's stack: how deep it has been used, and a guard against going deeper.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct stack_area {
    uintptr_t top; // depths are measured from here
    uintptr_t low; // 0 for the main thread's, which the kernel grows on demand
};

// The main thread's. It begins below the arguments and the environment, so they don't count.
struct stack_area stack_area_of_main(void);

bool stack_area_holds(const struct stack_area *area, uintptr_t address);

// Whether there is memory at this depth, or the kernel will provide it.
bool stack_area_reaches(const struct stack_area *area, uint64_t depth);

// The guard covers all whole pages that lie deeper than this. Both set errno if they fail.
bool stack_area_guard(const struct stack_area *area, uint64_t depth);
bool stack_area_unguard(const struct stack_area *area, uint64_t depth);

// The start of the lowest page that has been touched, or the area's top. It reads no memory, so the
// thread may end meanwhile.
uintptr_t stack_area_lowest_touched(const struct stack_area *area);

// The same to the word, for the calling thread's own stack.
uintptr_t stack_area_lowest_written(const struct stack_area *area);

// Makes the pages below the caller's frame count as untouched, if it is running in this area.
void stack_area_clear(const struct stack_area *area);

// Whether code with this stack pointer has no room left for a call.
bool stack_area_is_exhausted(uintptr_t pointer);
