// The size of AFL++'s test case.
#include "engines/afl/test_case.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "core/budget.h"
#include "engines/afl/runtime.h"
#include "process/config.h"
#include "process/input.h"
#include "process/output.h"
#include "sys/kernel.h"

#define SIZE_MAX_OF_AFL BUDGET_MIB

// The files that are sized anew each time: their paths, each ended by a NUL.
LARGE static char path_buffer[4 * PATH_MAX];
static struct text paths;
static struct stat64 first_stdin;

static const char *find_input_name(const char *string) {
    static const char names[][20] = {".cur_input", ".afl-tmin-temp-", ".afl-showmap-temp-",
                                     ".afl-analyze-temp-"};
    const char *found = NULL;
    for (size_t i = 0; !found && i < sizeof names / sizeof *names; i++)
        found = strstr(string, names[i]);
    return found;
}

// @@ may stand inside an argument, as in --in=@@ or sh -c 'xz -t @@ >/dev/null'. The path starts
// at the first place from which the way to the file's name is a directory.
static bool find_path(const char *argument, char *path) {
    const char *name = find_input_name(argument);
    for (const char *start = argument; name && start <= name; start++) {
        if (start != argument && *start != '/' && !strchr("= ", start[-1]))
            continue;
        struct text text = text_in(path, PATH_MAX);
        text_add_bytes(&text, start, (size_t)(name - start));
        struct stat64 status;
        if (start < name && !kernel_stat(path, &status))
            continue;
        text_add_bytes(&text, name, strcspn(name, " \t\n\"'`;&|<>()[],:"));
        return true;
    }
    return false;
}

bool test_case_is_named_in(const char *argument) {
    return find_input_name(argument);
}

static void keep_path(const char *path) {
    config_add_absolute(&paths, path);
    text_add_bytes(&paths, "", 1);
}

void test_case_find(char **argv) {
    LARGE static char path[PATH_MAX];
    struct record_input *origin = input_origin();
    bool is_given = config->input || config->input_size != BUDGET_NONE;
    paths = TEXT_IN(path_buffer);
    for (char **word = argv; !is_given && *word; word++)
        if (find_path(*word, path)) {
            origin->source = RECORD_SOURCE_AFL_FILE;
            input_name_file(path);
            keep_path(path);
            return;
        }
    if (!is_given && kernel_fstat(STDIN_FILENO, &first_stdin) && S_ISREG(first_stdin.st_mode) &&
        kernel_read_link("/proc/self/fd/0", path) && find_input_name(path))
        *origin = (struct record_input){.source = RECORD_SOURCE_AFL_FILE, .stdin_is_file = true};
    else
        input_find(argv, 0, keep_path);
}

static bool is_in_memory(void) {
    return !config->input && config->input_size == BUDGET_NONE && afl_runtime.fuzz_ptr &&
           afl_runtime.fuzz_len && *afl_runtime.fuzz_ptr;
}

void test_case_look_at_memory(void) {
    if (is_in_memory())
        input_origin()->source = RECORD_SOURCE_AFL_MEMORY;
}

// The file on standard input may be named as well, and counts once.
static bool size_files(uint64_t *size) {
    struct record_input *origin = input_origin();
    struct stat64 file;
    bool is_found = origin->stdin_is_file;
    if (is_found &&
        (!kernel_fstat(STDIN_FILENO, &file) || !kernel_is_same_file(&file, &first_stdin)))
        return false;
    *size = is_found ? (uint64_t)file.st_size : 0;
    for (const char *path = paths.data; path < paths.data + paths.length;
         path += strlen(path) + 1) {
        if (!kernel_stat(path, &file) || !S_ISREG(file.st_mode) ||
            (origin->stdin_is_file && kernel_is_same_file(&file, &first_stdin)))
            continue;
        *size = budget_add(*size, (uint64_t)file.st_size);
        is_found = true;
        // The file of afl-fuzz -f may not have existed when the fork server started.
        if (origin->source == RECORD_SOURCE_UNKNOWN) {
            origin->source = RECORD_SOURCE_FILES;
            input_name_file(path);
            input_publish();
        }
    }
    return is_found || origin->source == RECORD_SOURCE_UNKNOWN;
}

uint64_t test_case_size(void) {
    uint64_t size = config->input_size;
    if (is_in_memory())
        return **afl_runtime.fuzz_len;
    if (size != BUDGET_NONE || size_files(&size))
        return size;
    output_warn(OUTPUT_INPUT_GONE, "the input file is missing or closed, so it is taken to be "
                                   "1 MiB, the most that AFL++ makes; FUZZBUDGET_INPUT names it");
    return SIZE_MAX_OF_AFL;
}
