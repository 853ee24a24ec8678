// The tracer's job.
#include "trace/job.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "core/arguments.h"
#include "core/segment.h"
#include "core/text.h"

struct job job;

struct settings job_settings(char *const *environment) {
    struct settings settings;
    settings_set_defaults(&settings);
    for (char *const *entry = environment; *entry; entry++) {
        const char *name = text_after(*entry, SETTINGS_PREFIX);
        size_t length = name ? strcspn(name, "=") : 0;
        const struct setting *setting = name && name[length] ? settings_find(name, length) : NULL;
        if (setting)
            settings_set(&settings, setting, name + length + 1);
    }
    return settings;
}

static bool stat_of(const char *path, struct stat64 *status) {
    return stat64(path, status) == 0;
}

void job_note_program(pid_t pid) {
    static bool has_begun; // the command's own program is none of its arguments
    FREED char *path = memory_format("/proc/%d/exe", pid);
    struct stat64 program;
    if (has_begun && stat_of(path, &program))
        arguments_drop_program(&job.record->record, &program);
    has_begun = true;
}

void job_size_input(struct record *record, const struct settings *settings,
                    const struct process_request *request) {
    struct stat64 file = {0};
    uint64_t size = settings->input_size;
    if (size != BUDGET_NONE) {
        record->input.source = RECORD_SOURCE_INPUT_SIZE;
    } else if (settings->input) {
        record->input.source = RECORD_SOURCE_INPUT;
        stat_of(settings->input, &file);
        size = arguments_count_file(&record->input, settings->input, (uint64_t)file.st_size);
    } else {
        fstat64(request->streams[0] == PROCESS_INHERIT ? STDIN_FILENO : request->streams[0], &file);
        size = arguments_count_files(request->argv, &file, stat_of, &record->input, record);
    }
    record->input_size = record_tag(record->epoch, budget_add(size, 1));
}

bool job_open(char *const *environment, int segment) {
    job.settings = job_settings(environment);
    job.record = segment_attach(segment, sizeof *job.record, &(size_t){0});
    if (!job.record)
        return false;
    // No request can go round the filter, so resident memory needs no other explanation.
    job.record->mapped_bytes = RECORD_VALUE_MAX;
    job.record->loaded++;
    return true;
}

uint64_t job_allowed(enum resource kind) {
    arguments_drop_written(&job.record->record, stat_of);
    return resource_allowed(&job.settings, kind, record_input_size(&job.record->record));
}

bool job_is_over_budget(enum resource kind, uint64_t used) {
    struct record *record = &job.record->record;
    if (job.is_over || used <= job_allowed(kind))
        return false;
    if (record->input.source == RECORD_SOURCE_FILES && resources[kind].rate < SETTINGS_COUNT)
        atomic_compare_exchange_strong(&record->pipe_state, &(uint32_t){RECORD_PIPE_OPEN},
                                       RECORD_PIPE_ASKED);
    while (record->pipe_state == RECORD_PIPE_ASKED)
        usleep(1000);
    return used > job_allowed(kind);
}

void job_warn(const char *format, ...) {
    char buffer[1024];
    struct text text = text_in(buffer, sizeof buffer - 1);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    text.capacity++; // the newline always fits
    text_add(&text, "\n");
    if (memmem(job.record->warnings, sizeof job.record->warnings, buffer, text.length))
        return;
    record_add_warning(job.record, buffer);
    FREED char *line =
        memory_format("==%u==WARNING: fuzzbudget: %s", job.record->record.top_pid, buffer);
    job_log(line);
}

void job_log(const char *text) {
    int fd = job.settings.log ? open(job.settings.log, O_WRONLY | O_APPEND | O_NONBLOCK) : -1;
    if (fd < 0)
        return;
    files_write_all(fd, text, strlen(text));
    close(fd);
}
