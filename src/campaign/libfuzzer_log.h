// What one libFuzzer process has said on its standard error.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// It starts out zeroed.
struct libfuzzer_log {
    long offset;
    uint64_t executions;
    uint64_t edges;
    bool has_run_corpus;
    bool has_final_stats;
    bool has_our_report;
    // Of the first stack that it printed. Equal hashes very likely mean one defect.
    uint64_t stack_hash;
    unsigned frame_count;
    bool has_stack_ended;
};

// Reads the whole lines that are new.
void libfuzzer_log_read(struct libfuzzer_log *log, const char *path);
void libfuzzer_log_note_line(struct libfuzzer_log *log, const char *line);
