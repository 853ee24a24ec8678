// The size of the input.
#include "process/input.h"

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

static void add_size(const struct stat64 *file) {
    uint64_t size = (uint64_t)file->st_size;
    bool is_first = !origin.named_files && !origin.stdin_is_file;
    origin.smallest_size = is_first ? size : budget_min(origin.smallest_size, size);
    found_size = budget_add(found_size, size);
}

// The file on standard input may be named as well, and counts once.
static void add_files(char **argv, void (*note_path)(const char *path)) {
    struct stat64 in = {0};
    struct stat64 file;
    kernel_fstat(STDIN_FILENO, &in);
    if (S_ISREG(in.st_mode))
        add_size(&in);
    origin.stdin_is_file = S_ISREG(in.st_mode);
    origin.stdin_is_pipe = S_ISFIFO(in.st_mode) || S_ISSOCK(in.st_mode);
    for (unsigned i = 1; argv[0] && argv[i]; i++) {
        const char *path = arguments_input_path(argv, i);
        if (path && note_path)
            note_path(path);
        if (path && kernel_stat(path, &file) && S_ISREG(file.st_mode) &&
            !kernel_is_same_file(&file, &in)) {
            add_size(&file);
            input_name_file(path);
        }
    }
    // The command line counts a pipe for us.
    if (shared_record->pipe_state != RECORD_PIPE_NONE) {
        origin.stdin_is_file = true;
        origin.stdin_is_pipe = false;
    }
    if (origin.named_files || origin.stdin_is_file)
        origin.source = RECORD_SOURCE_FILES;
}

void input_find(char **argv, uint64_t earlier_size, void (*note_path)(const char *path)) {
    struct stat64 file;
    if (config->input_size != BUDGET_NONE) {
        origin.source = RECORD_SOURCE_INPUT_SIZE;
        found_size = config->input_size;
    } else if (config->input) {
        origin.source = RECORD_SOURCE_INPUT;
        if (kernel_stat(config->input, &file) && S_ISREG(file.st_mode))
            add_size(&file);
        input_name_file(config->input);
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
    return found_size;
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
