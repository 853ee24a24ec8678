// Which of a command's arguments may name its input.
#include "core/arguments.h"

#include <string.h>

#include "core/budget.h"
#include "core/text.h"

const char *arguments_path(const char *word) {
    const char *equals = word[0] == '-' ? strchr(word, '=') : NULL;
    return equals ? equals + 1 : word;
}

const char *arguments_input_path(char *const *argv, unsigned index) {
    bool is_output = !strcmp(argv[index - 1], "-o") || !strcmp(argv[index - 1], "--output") ||
                     text_after(argv[index], "--output=");
    return is_output ? NULL : arguments_path(argv[index]);
}

uint64_t arguments_count_file(struct record_input *input, const char *path, uint64_t size) {
    bool is_first = !input->named_files && !input->stdin_is_file;
    input->smallest_size = is_first ? size : budget_min(input->smallest_size, size);
    input->stdin_is_file |= !path;
    if (path && !input->named_files++)
        text_add(&(struct text){.data = input->name, .capacity = sizeof input->name}, path);
    return size;
}

static uint64_t modified_ns(const struct stat64 *file) {
    return (uint64_t)file->st_mtim.tv_sec * 1000000000 + (uint64_t)file->st_mtim.tv_nsec;
}

static void keep(struct record *record, const char *path, const struct stat64 *file) {
    struct record_file *entry = &record->files[record->file_count % RECORD_FILES_MAX];
    for (size_t i = 0; record->file_count == RECORD_FILES_MAX && i < RECORD_FILES_MAX; i++)
        entry = record->files[i].size < entry->size ? &record->files[i] : entry;
    if (record->file_count == RECORD_FILES_MAX && entry->size > (uint64_t)file->st_size)
        return;
    record->file_count += record->file_count < RECORD_FILES_MAX;
    *entry = (struct record_file){file->st_dev,      file->st_ino, (uint64_t)file->st_size,
                                  modified_ns(file), false,        ""};
    if (strlen(path) < sizeof entry->path)
        memcpy(entry->path, path, strlen(path));
}

// The file on standard input may be named as well, and counts once.
uint64_t arguments_count_files(char *const *argv, const struct stat64 *standard_input,
                               arguments_stat *stat_of, struct record_input *input,
                               struct record *record) {
    bool keeps = !record->file_count && !record_value(record->input_size);
    mode_t mode = standard_input->st_mode;
    uint64_t size =
        S_ISREG(mode) ? arguments_count_file(input, NULL, (uint64_t)standard_input->st_size) : 0;
    for (unsigned i = 1; argv[0] && argv[i]; i++) {
        const char *path = arguments_input_path(argv, i);
        struct stat64 file;
        if (!path || !stat_of(path, &file) || !S_ISREG(file.st_mode) ||
            (file.st_dev == standard_input->st_dev && file.st_ino == standard_input->st_ino))
            continue;
        size = budget_add(size, arguments_count_file(input, path, (uint64_t)file.st_size));
        if (keeps)
            keep(record, path, &file);
    }
    // The command line counts a pipe for us.
    bool is_relayed = record->pipe_state != RECORD_PIPE_NONE;
    input->stdin_is_file |= is_relayed;
    input->stdin_is_pipe = !is_relayed && (S_ISFIFO(mode) || S_ISSOCK(mode));
    if (input->named_files || input->stdin_is_file)
        input->source = RECORD_SOURCE_FILES;
    return size;
}

static size_t count_files(const struct record *record) {
    return record->input.source == RECORD_SOURCE_FILES ||
                   record->input.source == RECORD_SOURCE_UNKNOWN ||
                   record->input.source == RECORD_SOURCE_EXEC
               ? (size_t)budget_min(record->file_count, RECORD_FILES_MAX)
               : 0;
}

static bool drop(struct record *record, struct record_file *file) {
    if (atomic_exchange(&file->is_dropped, true))
        return false;
    for (uint64_t word = record->input_size;
         record_value(word) > file->size &&
         !atomic_compare_exchange_weak(&record->input_size, &word, word - file->size);)
        continue;
    struct record_input *input = &record->input;
    input->named_files -= input->named_files > 0;
    for (size_t i = count_files(record); i--;)
        if (!record->files[i].is_dropped)
            memcpy(input->name, record->files[i].path, sizeof file->path);
    if (!input->named_files && !input->stdin_is_file)
        input->source = RECORD_SOURCE_UNKNOWN;
    return true;
}

// In `timeout 9 readelf /usr/bin/readelf` the program is named twice, and is then an input too.
void arguments_drop_program(struct record *record, const struct stat64 *program) {
    for (size_t i = 0; i < count_files(record); i++)
        if (record->files[i].device == program->st_dev &&
            record->files[i].inode == program->st_ino && drop(record, &record->files[i]))
            return;
}

// The last file stays, because it is then one that is edited in place. So does one that is removed,
// as by gzip.
void arguments_drop_written(struct record *record, arguments_stat *stat_of) {
    size_t others = record->input.stdin_is_file || record->input.stdin_is_pipe;
    for (size_t i = 0; i < count_files(record); i++)
        others += !record->files[i].is_dropped;
    for (size_t i = count_files(record); others > 1 && i--;) {
        struct record_file *file = &record->files[i];
        struct stat64 now;
        if (!file->is_dropped && !file->path[sizeof file->path - 1] && stat_of(file->path, &now) &&
            (modified_ns(&now) != file->modified_ns || (uint64_t)now.st_size != file->size))
            others -= drop(record, file);
    }
}

uint64_t arguments_dropped_size(const struct record *record) {
    uint64_t size = 0;
    for (size_t i = 0; i < count_files(record); i++)
        size += record->files[i].is_dropped ? record->files[i].size : 0;
    return size;
}
