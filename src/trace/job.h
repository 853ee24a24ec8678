// What the tracer knows of the execution as a whole. A tracer is a process that has one job.
#pragma once

#include "base/process.h"
#include "core/record.h"

extern struct job {
    struct record_supervised *record;
    struct settings settings;
    bool is_over; // the target is being killed, and nothing more is judged
} job;

// Those that the library would read from this environment.
struct settings job_settings(char *const *environment);

// Puts the input's size into the record, as the library would find it. This comes before the
// tracer.
void job_size_input(struct record *record, const struct settings *settings,
                    const struct process_request *request);

// Joins the record. Sets errno if it fails.
bool job_open(char *const *environment, int segment);

// For the input's size as far as it is known.
uint64_t job_allowed(enum resource kind);
// If a pipe on standard input may still raise the allowance, this waits for its size.
bool job_is_over_budget(enum resource kind, uint64_t used);

// For the command line to pass on. message_tells_of_gap says which wordings refuse a pass.
__attribute__((format(printf, 1, 2))) void job_warn(const char *format, ...);
// Appends to the file of the LOG setting, if there is one.
void job_log(const char *text);

// After each exec.
void job_note_program(pid_t pid);
