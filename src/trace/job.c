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

// A NULL path is standard input. Returns the file's size.
static uint64_t count_file(struct record_input *input, const char *path, const struct stat *file) {
    uint64_t size = (uint64_t)file->st_size;
    bool is_first = !input->named_files && !input->stdin_is_file;
    input->smallest_size = is_first ? size : budget_min(input->smallest_size, size);
    input->stdin_is_file |= !path;
    if (path && !input->named_files++)
        snprintf(input->name, sizeof input->name, "%s", path);
    return size;
}

// The file on standard input may be named as well, and counts once.
static uint64_t count_files(struct record *record, const struct process_request *request) {
    struct record_input *input = &record->input;
    struct stat in = {0};
    struct stat file;
    fstat(request->streams[0] == PROCESS_INHERIT ? STDIN_FILENO : request->streams[0], &in);
    uint64_t size = S_ISREG(in.st_mode) ? count_file(input, NULL, &in) : 0;
    for (unsigned i = 1; request->argv[i]; i++) {
        const char *path = arguments_input_path(request->argv, i);
        if (path && stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
            (file.st_dev != in.st_dev || file.st_ino != in.st_ino))
            size = budget_add(size, count_file(input, path, &file));
    }
    bool is_relayed = record->pipe_state != RECORD_PIPE_NONE;
    input->stdin_is_file |= is_relayed;
    input->stdin_is_pipe = !is_relayed && (S_ISFIFO(in.st_mode) || S_ISSOCK(in.st_mode));
    if (input->named_files || input->stdin_is_file)
        input->source = RECORD_SOURCE_FILES;
    return size;
}

void job_size_input(struct record *record, const struct settings *settings,
                    const struct process_request *request) {
    struct stat file = {0};
    uint64_t size = settings->input_size;
    if (size != BUDGET_NONE) {
        record->input.source = RECORD_SOURCE_INPUT_SIZE;
    } else if (settings->input) {
        record->input.source = RECORD_SOURCE_INPUT;
        stat(settings->input, &file);
        size = count_file(&record->input, settings->input, &file);
    } else {
        size = count_files(record, request);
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
