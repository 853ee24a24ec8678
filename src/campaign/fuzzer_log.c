// Follows the library's log during a campaign.
#include "campaign/fuzzer_log.h"

#include <ctype.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"
#include "core/budget.h"
#include "core/message.h"

#define KEPT_MAX (16 * BUDGET_MIB) // every crash adds a report

static const void *key_of(uint64_t size) {
    return (const void *)(uintptr_t)(size + 1);
}

void fuzzer_log_start(struct fuzzer_log *log, char *path, bool is_ours) {
    uint64_t size = 0;
    files_size(path, &size);
    *log = (struct fuzzer_log){.path = path, .is_ours = is_ours, .offset = (long)size};
}

static const char *find_after(const char *line, const char *mark) {
    const char *found = strstr(line, mark);
    return found ? found + strlen(mark) : NULL;
}

static void note_warning(struct fuzzer_log *log, const char *warning) {
    tell_once("%s", warning);
    // After this warning the library assumes a size, so the sizes in its reports aren't those of
    // the inputs.
    log->has_unsized_report |= strstr(warning, "the input file is missing") != NULL;
    LIST_EACH (earlier, &log->gaps)
        if (!strcmp(*earlier, warning))
            return;
    if (message_tells_of_gap(warning))
        LIST_ADD(&log->gaps, memory_string(warning));
}

static void note_line(struct fuzzer_log *log, const char *line) {
    const char *warning = find_after(line, "==WARNING: fuzzbudget: ");
    const char *report = find_after(line, "==ERROR: fuzzbudget: ");
    const char *size = report ? find_after(report, " over budget for a") : NULL;
    size = size ? size + strspn(size, "n ") : NULL; // it may be "an 8-byte", or "an input"
    if (warning)
        note_warning(log, warning);
    else if (size && isdigit((unsigned char)*size))
        tsearch(key_of(text_read_number(&size, 10)), &log->reported_sizes,
                memory_compare_addresses);
    else if (report)
        log->has_unsized_report = true;
}

void fuzzer_log_read(struct fuzzer_log *log) {
    FILE *file = files_size(log->path, &(uint64_t){0}) ? fopen(log->path, "re") : NULL;
    if (!file)
        return;
    fseek(file, log->offset, SEEK_SET);
    char line[2048];
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        note_line(log, line);
    }
    log->offset = ftell(file);
    if (log->is_ours && log->offset > (long)KEPT_MAX && truncate(log->path, 0) == 0)
        log->offset = 0;
    fclose(file);
}

bool fuzzer_log_has_report(const struct fuzzer_log *log, uint64_t input_size) {
    return log->has_unsized_report ||
           tfind(key_of(input_size), &log->reported_sizes, memory_compare_addresses);
}

void fuzzer_log_free(struct fuzzer_log *log) {
    free(log->path);
    strings_free(&log->gaps);
    tdestroy(log->reported_sizes, memory_keep);
}
