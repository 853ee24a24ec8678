// The size of the input.
#include "process/input.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/arguments.h"
#include "core/budget.h"
#include "process/config.h"
#include "process/engine.h"
#include "process/fuzzer.h"
#include "process/shared_record.h"
#include "process/state.h"
#include "sys/kernel.h"

static struct record_input origin;
static uint64_t found_size;
static bool has_kept_files; // those in the record are the ones that `found_size` is of

struct record_input *input_origin(void) {
    return &origin;
}

void input_publish(void) {
    shared_record->input = origin;
}

void input_name_file(const char *path) {
    if (origin.named_files++)
        return;
    struct text name = TEXT_IN(origin.name);
    text_add(&name, path);
}

static void add_files(char **argv, void (*note_path)(const char *path)) {
    struct stat64 in = {0};
    kernel_fstat(STDIN_FILENO, &in);
    for (unsigned i = 1; note_path && argv[0] && argv[i]; i++)
        if (arguments_input_path(argv, i))
            note_path(arguments_input_path(argv, i));
    bool had_files = shared_record->file_count;
    found_size = arguments_count_files(argv, &in, kernel_stat, &origin, shared_record);
    has_kept_files = !had_files;
    if (note_path) // a fuzzer's files change with each execution
        shared_record->file_count = 0;
}

void input_find(char **argv, uint64_t earlier_size, void (*note_path)(const char *path)) {
    struct stat64 file;
    if (config->input_size != BUDGET_NONE) {
        origin.source = RECORD_SOURCE_INPUT_SIZE;
        found_size = config->input_size;
    } else if (config->input) {
        origin.source = RECORD_SOURCE_INPUT;
        bool is_file = kernel_stat(config->input, &file) && S_ISREG(file.st_mode);
        found_size =
            arguments_count_file(&origin, config->input, is_file ? (uint64_t)file.st_size : 0);
        if (note_path)
            note_path(config->input);
    } else {
        add_files(argv, note_path);
        if (earlier_size > found_size) {
            origin = (struct record_input){.source = RECORD_SOURCE_EXEC};
            found_size = earlier_size;
        }
    }
}

uint64_t input_found_size(void) {
    return budget_subtract(found_size, has_kept_files ? arguments_dropped_size(shared_record) : 0);
}

void input_drop_program(const char *path) {
    struct stat64 program;
    if (shared_record->file_count && path && strchr(path, '/') && kernel_stat(path, &program))
        arguments_drop_program(shared_record, &program);
}

static uint64_t size_without_pipe(uint64_t epoch) {
    uint64_t word = shared_record->input_size;
    if (record_is_of(word, epoch) && record_value(word))
        return record_value(word) - 1;
    // The top process puts the size into the record before it starts a child. So if a child finds
    // none, its execution is over, and it must not trip.
    if (!state_is_top())
        return BUDGET_NONE;
    uint64_t size = engine.input_size();
    if (record_is_of(word, epoch))
        atomic_compare_exchange_strong(&shared_record->input_size, &word,
                                       record_tag(epoch, budget_add(size, 1)));
    return size;
}

static bool is_piped(void) {
    return shared_record->pipe_state != RECORD_PIPE_NONE &&
           shared_record->input.source == RECORD_SOURCE_FILES;
}

uint64_t input_size(uint64_t epoch) {
    const struct record_input *input = &shared_record->input;
    if (shared_record->file_count + (input->stdin_is_file || input->stdin_is_pipe) > 1) {
        int saved_errno = errno;
        arguments_drop_written(shared_record, kernel_stat);
        errno = saved_errno;
    }
    return budget_add(size_without_pipe(epoch), is_piped() ? shared_record->piped_size : 0);
}

void input_await_whole_size(void) {
    if (!is_piped())
        return;
    atomic_compare_exchange_strong(&shared_record->pipe_state, &(uint32_t){RECORD_PIPE_OPEN},
                                   RECORD_PIPE_ASKED);
    while (shared_record->pipe_state == RECORD_PIPE_ASKED)
        kernel_sleep_a_millisecond();
}

bool input_is_ambiguous(void) {
    const struct record_input *input = &shared_record->input;
    bool has_stdin = input->stdin_is_file && shared_record->pipe_state == RECORD_PIPE_NONE;
    return input->source == RECORD_SOURCE_FILES && input->named_files + has_stdin > 1 &&
           !fuzzer_is_running_us();
}
