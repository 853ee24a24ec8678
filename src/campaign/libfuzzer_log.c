// What one libFuzzer process has said.
#include "campaign/libfuzzer_log.h"

#include <string.h>

#include "base/hash.h"
#include "core/budget.h"
#include "core/text.h"

#define FRAMES_HASHED 16

// "    #3 0x55d0 in name (/path+0x1c2f)". Only the offset is the same in every process.
static void note_frame(struct libfuzzer_log *log, const char *line) {
    const char *offset = text_after(line, "    #") ? strstr(line, "+0x") : NULL;
    log->has_stack_ended |= log->frame_count && !text_after(line, "    #");
    if (offset && !log->has_stack_ended && log->frame_count++ < FRAMES_HASHED)
        log->stack_hash = hash_bytes(log->stack_hash ^ HASH_START, offset, strcspn(offset, ")"));
}

// A line of status is "#4096\tpulse  cov: 87 ft: ...".
void libfuzzer_log_note_line(struct libfuzzer_log *log, const char *line) {
    const char *executions = text_after(line, "#");
    const char *edges = executions ? strstr(line, " cov: ") : NULL;
    log->has_run_corpus |= executions && strstr(line, "\tINITED");
    log->has_final_stats |= text_after(line, "stat::") != NULL;
    log->has_our_report |= strstr(line, "==ERROR: fuzzbudget: ") != NULL;
    if (!executions)
        executions = text_after(line, "stat::number_of_executed_units: ");
    if (executions)
        log->executions = budget_max(log->executions, strtoull(executions, NULL, 10));
    if (edges)
        log->edges = budget_max(log->edges, strtoull(edges + strlen(" cov: "), NULL, 10));
    note_frame(log, line);
}

void libfuzzer_log_read(struct libfuzzer_log *log, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    fseek(file, log->offset, SEEK_SET);
    FREED char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0 && line[length - 1] == '\n';
         log->offset += length)
        libfuzzer_log_note_line(log, line);
    fclose(file);
}
