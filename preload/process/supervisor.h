// What the library tells its supervisor, the command line that started it. Without one, the notes
// do nothing.
#pragma once

#include "core/record.h"
#include "sys/attributes.h"

// NULL unless supervisor_start has been called.
extern HIDDEN struct record_supervised *supervisor_record;

void supervisor_start(void);

void supervisor_note_use(enum resource kind, uint64_t amount);
void supervisor_note_resident_peak(void);
// For a resource that can't be measured: whether the supervisor can do without it.
bool supervisor_excuses_gap(enum resource kind);

// What the command line needs to compare our figures with the kernel's. See core/record.h.
void supervisor_note_mapping(uint64_t length);
void supervisor_note_partial(void);
void supervisor_note_timed_process(void);
void supervisor_note_process_end(void);

// Counts a start of the program with this entry in the record as answered. It needs a supervisor.
void supervisor_answer_program(unsigned index);
