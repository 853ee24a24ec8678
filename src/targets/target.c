// A command to guard, and the environment that guards it.
#include "targets/target.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "basics/fail.h"
#include "basics/files.h"
#include "basics/process.h"
#include "basics/quote.h"
#include "core/budget.h"
#include "core/record.h"
#include "targets/binary.h"

#define ASAN_LIMIT_MIN_MIB 1024 // leaves room for a harness's set-up, which isn't charged

// The Makefile defines LIBRARY_FROM_BINARY.
char *target_find_installed(const char *name) {
    FREED char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        fail_errno("can't find %s, because /proc/self/exe can't be read", name);
        return NULL;
    }
    *strrchr(self, '/') = '\0';
    const char *const folders[] = {".", LIBRARY_FROM_BINARY};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        FREED char *candidate = memory_format("%s/%s/%s", self, folders[i], name);
        char *path = realpath(candidate, NULL);
        if (path)
            return path;
    }
    fail("can't find %s in %s or %s/" LIBRARY_FROM_BINARY, name, self, self);
    return NULL;
}

// Ours goes first, or an allocator that the user preloads would hide malloc from it.
static bool preload_library(struct target *target) {
    FREED char *library = target->library ? realpath(target->library, NULL)
                                          : target_find_installed("libfuzzbudget.so");
    if (!library)
        return target->library ? fail_errno("can't find the library %s", target->library) : false;
    if (strchr(library, ':'))
        return fail("the loader can't preload %s, because of the colon; move it", library);
    // LD_PRELOAD is split at spaces, but the search path isn't.
    char *slash = strchr(library, ' ') ? strrchr(library, '/') : NULL;
    if (slash) {
        *slash = '\0';
        environment_add_options(&target->environment, "LD_LIBRARY_PATH", library);
    }
    environment_add_options(&target->environment, "LD_PRELOAD", slash ? slash + 1 : library);
    return true;
}

// The library would refuse these too, but where nobody sees it.
static bool check_paths(const struct settings *settings) {
    uint64_t size;
    if (settings->input && !files_size(settings->input, &size))
        return fail("--input takes the path of a regular file, not '%s'", settings->input);
    FILE *log = settings->log ? fopen(settings->log, "ae") : NULL;
    if (settings->log && !log)
        return fail_errno("--log takes a file that can be written, not '%s'", settings->log);
    return !log || fclose(log) == 0;
}

bool target_prepare(struct target *target) {
    target->error_status = SETTINGS_EXIT_STATUS;
    target->path = process_find(target->command[0]);
    if (!target->path) {
        target->error_status = errno == ENOENT ? TARGET_NOT_FOUND : TARGET_NOT_EXECUTABLE;
        return fail_errno("can't run %s", target->command[0]);
    }
    // With another library, only running the target can tell.
    const char *obstacle = target->library ? NULL : binary_obstacle(target->path);
    if (obstacle)
        return fail("can't guard %s: %s", target->path, obstacle);
    for (char **word = target->command + 1; *word; word++)
        target->takes_path |= strstr(*word, "@@") != NULL;

    target->environment = environment_copy(environ);
    // These would make the library believe in a fuzzer or a supervisor further up.
    const char *const inherited[] = {RECORD_VARIABLE, "__AFL_SHM_ID", "__AFL_SHM_FUZZ_ID",
                                     "__AFL_PERSISTENT"};
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        environment_set(&target->environment, inherited[i], NULL);
    for (size_t i = 0; i < SETTINGS_COUNT; i++) {
        FREED char *name = memory_format(SETTINGS_PREFIX "%s", settings_table[i].name);
        environment_set(&target->environment, name, target->budget.given[i]);
    }
    return check_paths(&target->budget.settings) && preload_library(target);
}

void target_free(struct target *target) {
    free(target->path);
    target->path = NULL;
    strings_free(&target->environment);
}

string_list target_arguments(const struct target *target, const char *input) {
    string_list words = {0};
    for (char **word = target->command; *word; word++)
        LIST_ADD(&words,
                 input && words.count ? quote_replace(*word, "@@", input) : memory_string(*word));
    return words;
}

// clang's ASan tells the library of a request only afterwards, and 16 GiB takes it seconds.
void target_add_asan_options(string_list *environment, const struct target *target,
                             uint64_t input_size, bool as_fuzzed) {
    uint64_t allowed = settings_allowed_bytes(&target->budget.settings, input_size);
    uint64_t limit_mib = budget_max(budget_multiply(allowed, BUDGET_CLEAR_MISS) / BUDGET_MIB + 1,
                                    ASAN_LIMIT_MIN_MIB);
    bool is_limited = limit_mib < BUDGET_MIB && target->budget.settings.action == SETTINGS_ABORT;
    FREED char *options = memory_format(
        "verify_asan_link_order=0:max_allocation_size_mb=%" PRIu64 "%s", is_limited ? limit_mib : 0,
        as_fuzzed ? ":abort_on_error=1:symbolize=0:detect_leaks=0" : "");
    environment_add_options(environment, "ASAN_OPTIONS", options);
}

bool target_is_instrumented(const struct target *target) {
    return binary_contains(target->path, "__AFL_SHM_ID");
}

static void add_word(FILE *out, const char *prefix, const char *word) {
    FREED char *quoted = quote_shell(word);
    fprintf(out, "%s%s", prefix, quoted);
}

char *target_replay_command(const struct target *target, const char *input) {
    static const char *const flags[] = {
#define SETTING(field, name, flag, kind, argument, fallback, help) " --" flag "=",
#include "core/settings.def"
#undef SETTING
    };
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    bool is_relative = false;
    bool names_files = target->takes_path;
    for (char **word = target->command + 1; *word; word++) {
        const char *path = **word == '-' && strchr(*word, '=') ? strchr(*word, '=') + 1 : *word;
        names_files |= files_exists("%s", path);
        is_relative |= *path != '/' && files_exists("%s", path);
    }
    FREED char *here = is_relative ? getcwd(NULL, 0) : NULL;
    if (here)
        add_word(out, "cd ", here);
    FREED char *installed = process_find("fuzzbudget");
    FREED char *self = realpath("/proc/self/exe", NULL);
    add_word(out, here ? " && " : "",
             !self || (installed && files_are_same(installed, self)) ? "fuzzbudget" : self);
    fputs(" run", out);
    for (size_t i = 0; i < SETTINGS_COUNT; i++)
        if (target->budget.given[i] && i != SETTING_INDEX_input &&
            (i != SETTING_INDEX_loop_only || target_is_instrumented(target)))
            add_word(out, flags[i], target->budget.given[i]);
    if (target->library)
        add_word(out, " --library ", target->library);
    if (names_files)
        add_word(out, " --input ", input);
    FREED char *program = strchr(target->command[0], '/') ? files_absolute(target->command[0])
                                                          : memory_string(target->command[0]);
    add_word(out, " -- ", program);
    for (char **word = target->command + 1; *word; word++)
        add_word(out, " ", *word);
    if (!target->takes_path)
        add_word(out, " <", input);
    return memory_close(&stream);
}
