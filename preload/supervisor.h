// What the library tells the command line that started it. Each function does nothing without one.
#pragma once

#include "core/record.h"
#include "next.h"
#include "stack.h"

// NULL unless supervisor_start has been called.
extern HIDDEN struct record_supervised *supervisor_record;

void supervisor_start(void);

void supervisor_note_use(enum record_kind kind, uint64_t amount);
void supervisor_note_warning(const char *line);
void supervisor_note_program(const char *path, char *const *environment);

// For a signal handler: keeps the interrupted stack. `number` is 0 for a hang.
void supervisor_store_crash(int number);

// Only with a supervisor.
void supervisor_note_edges(void);

// These two are called aside, and only with a supervisor.
void supervisor_store_trip(const struct record_finding *finding, const struct stack *stack);
void supervisor_store_stack(struct record_stack *stored, const struct stack *stack);
