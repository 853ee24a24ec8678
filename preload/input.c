// The size of the input.
#include "input.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "afl.h"
#include "config.h"
#include "core/budget.h"
#include "execution.h"
#include "output.h"
#include "tree.h"

#define AFL_INPUT_MAX BUDGET_MIB

static struct record_input origin;
static uint64_t fixed_size;

// Under AFL++ the files change with each execution: their paths, each ended by a NUL.
static bool is_sized_anew;
LARGE static char path_buffer[4 * PATH_MAX];
static struct text paths;
static struct stat64 first_stdin;

static bool is_same_file(const struct stat64 *a, const struct stat64 *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// The file on standard input may be named as well, and counts once.
static bool size_file(const char *path, uint64_t *size) {
    struct stat64 status;
    if (stat64(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (origin.stdin_is_file && is_same_file(&status, &first_stdin)))
        return false;
    *size = budget_add(*size, (uint64_t)status.st_size);
    return true;
}

static void name_file(const char *path) {
    if (origin.named_files++)
        return;
    struct text name = TEXT_IN(origin.name);
    text_add(&name, path);
}

static void consider(const char *path) {
    if (size_file(path, &fixed_size))
        name_file(path);
    if (is_sized_anew) {
        config_add_absolute(&paths, path);
        text_add_bytes(&paths, "", 1);
    }
}

static void consider_arguments(char **argv) {
    for (size_t i = 1; argv[0] && argv[i]; i++) {
        const char *word = argv[i];
        if (!strcmp(argv[i - 1], "-o") || !strcmp(argv[i - 1], "--output") ||
            text_after(word, "--output="))
            continue;
        const char *equals = word[0] == '-' ? strchr(word, '=') : NULL;
        consider(equals ? equals + 1 : word);
    }
}

static void use_only(enum record_source source, const char *path) {
    origin = (struct record_input){.source = source};
    consider(path);
    origin.named_files = 0;
    name_file(path);
}

void input_start(char **argv) {
    LARGE static char path[PATH_MAX];
    if (config.input_size != BUDGET_NONE) {
        origin.source = RECORD_SOURCE_INPUT_SIZE;
        fixed_size = config.input_size;
        return;
    }
    is_sized_anew = afl_is_running_us();
    if (is_sized_anew)
        paths = TEXT_IN(path_buffer);
    if (config.input) {
        use_only(RECORD_SOURCE_INPUT, config.input);
        return;
    }
    for (char **word = argv; is_sized_anew && *word; word++)
        if (afl_find_input_path(*word, path)) {
            use_only(RECORD_SOURCE_AFL_FILE, path);
            return;
        }
    if (fstat64(STDIN_FILENO, &first_stdin) == 0) {
        origin.stdin_is_file = S_ISREG(first_stdin.st_mode);
        origin.stdin_is_pipe = S_ISFIFO(first_stdin.st_mode) || S_ISSOCK(first_stdin.st_mode);
        fixed_size = origin.stdin_is_file ? (uint64_t)first_stdin.st_size : 0;
    }
    if (is_sized_anew && origin.stdin_is_file && afl_input_is_on_stdin()) {
        origin.source = RECORD_SOURCE_AFL_FILE;
        return;
    }
    consider_arguments(argv);
    if (origin.named_files || origin.stdin_is_file)
        origin.source = RECORD_SOURCE_FILES;
}

void input_give_size(uint64_t size) {
    origin.source = RECORD_SOURCE_BEGIN;
    fixed_size = size;
    is_sized_anew = false;
}

static bool size_files(uint64_t *size) {
    bool found = false;
    struct stat64 status;
    if (origin.stdin_is_file) {
        if (fstat64(STDIN_FILENO, &status) != 0 || !is_same_file(&status, &first_stdin))
            return false;
        *size = (uint64_t)status.st_size;
        found = true;
    }
    for (size_t at = 0; at < paths.length; at += strlen(paths.data + at) + 1)
        if (size_file(paths.data + at, size)) {
            // The file of afl-fuzz -f may not have existed when the fork server started.
            if (origin.source == RECORD_SOURCE_UNKNOWN) {
                origin.source = RECORD_SOURCE_FILES;
                name_file(paths.data + at);
                input_describe();
            }
            found = true;
        }
    return found || origin.source == RECORD_SOURCE_UNKNOWN;
}

static bool is_in_afl_memory(uint64_t *size) {
    return is_sized_anew && !config.input && afl_shared_input_size(size);
}

void input_describe(void) {
    uint64_t size;
    tree_record->input = origin;
    if (is_in_afl_memory(&size))
        tree_record->input.source = RECORD_SOURCE_AFL_MEMORY;
}

static uint64_t look_up(void) {
    uint64_t size = 0;
    if (!is_sized_anew)
        return fixed_size;
    if (is_in_afl_memory(&size) || size_files(&size))
        return size;
    output_warn(OUTPUT_INPUT_GONE, "the input file is missing or closed, so it is taken to be "
                                   "1 MiB, the most that AFL++ makes; FUZZBUDGET_INPUT names it");
    return AFL_INPUT_MAX;
}

uint64_t input_size(uint64_t epoch) {
    uint64_t word = tree_record->input_size;
    if (record_is_of(word, epoch) && record_value(word))
        return record_value(word) - 1;
    // The top process looks before it starts a child, so this child's execution is over.
    if (!execution_is_top())
        return BUDGET_NONE;
    uint64_t size = look_up();
    if (record_is_of(word, epoch))
        atomic_compare_exchange_strong(&tree_record->input_size, &word,
                                       record_tag(epoch, budget_add(size, 1)));
    return size;
}
