// A command to guard, and the environment that guards it.
#include "run/target.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/outputs.h"
#include "base/process.h"
#include "base/quote.h"
#include "binary/binary.h"
#include "binary/program.h"
#include "core/budget.h"
#include "core/record.h"
#include "core/text.h"
#include "run/libfuzzer.h"

#define ASAN_LIMIT_MIN_MIB 1024 // leaves room for a harness's set-up, which isn't charged

// The library would refuse these too, but where nobody sees it.
static bool check_paths(struct target *target) {
    const struct settings *settings = &target->budget.settings;
    uint64_t size;
    for (char **word = target->command; *word; word++) {
        const char *value = strchr(*word, '=');
        const char *paths[] = {word == target->command ? target->path : *word,
                               value ? value + 1 : ""};
        for (size_t i = 0; i < COUNT_OF(paths); i++)
            if (files_exists("%s", paths[i]) && !outputs_spare(paths[i]))
                return false;
    }
    if (!outputs_spare(settings->input) || !outputs_spare(settings->log) ||
        (!target->is_for_inputs && !outputs_spare("/dev/stdin")))
        return false;
    if (settings->input && !files_size(settings->input, &size))
        return fail("--input takes the path of a regular file, not '%s'", settings->input);
    // It stays open: the reader of a FIFO would take its closing for the end.
    if (settings->log &&
        open(settings->log, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666) < 0)
        return errno == ENXIO
                   ? fail("--log names '%s', a pipe that nothing reads", settings->log)
                   : fail_errno("--log takes a file that can be written, not '%s'", settings->log);
    char *log =
        settings->log && !text_after(settings->log, "/dev/") ? realpath(settings->log, NULL) : NULL;
    if (log) {
        LIST_ADD(&target->writable, log);
        environment_set(&target->environment, SETTINGS_PREFIX "LOG", log);
    }
    return true;
}

static bool has_placeholder(char *const *command) {
    for (char *const *word = command + 1; *word; word++)
        if (strstr(*word, "@@"))
            return true;
    return false;
}

struct settings target_settings(const struct budget *budget) {
    struct settings settings = budget->settings;
    if (!budget->given[SETTING_INDEX_written])
        settings_set(&settings, &settings_table[SETTING_INDEX_written], TARGET_WRITTEN_DEFAULT);
    return settings;
}

bool target_prepare(struct target *target) {
    target->error_status = SETTINGS_EXIT_STATUS;
    target->path = process_find(target->command[0]);
    if (!target->path) {
        target->error_status = errno == ENOENT ? TARGET_NOT_FOUND : TARGET_NOT_EXECUTABLE;
        return fail_errno("can't run %s", target->command[0]);
    }
    if (!target->guard)
        target->guard = program_is_libfuzzer(target->path) ? &harness_guard : &preload_guard;
    const char *obstacle = target->guard->obstacle(target);
    if (obstacle)
        return fail("can't %s %s: %s", target->guard->verb, target->path, obstacle);
    target->takes_path = has_placeholder(target->command);

    target->environment = environment_copy(environ);
    // These would make the library believe in a fuzzer or a supervisor further up.
    const char *const inherited[] = {RECORD_VARIABLE, RECORD_LAUNCH_VARIABLE, "__AFL_SHM_ID",
                                     "__AFL_SHM_FUZZ_ID", "__AFL_PERSISTENT"};
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        environment_set(&target->environment, inherited[i], NULL);
    for (size_t i = 0; i < SETTINGS_COUNT; i++) {
        FREED char *name = memory_format(SETTINGS_PREFIX "%s", settings_table[i].name);
        environment_set(&target->environment, name, target->budget.given[i]);
    }
    if (!target->budget.given[SETTING_INDEX_written]) {
        target->budget.settings = target_settings(&target->budget);
        target->optional_kinds |= 1U << RESOURCE_WRITTEN;
        environment_set(&target->environment, SETTINGS_PREFIX "WRITTEN", TARGET_WRITTEN_DEFAULT);
    }
    return check_paths(target) && target->guard->prepare(target);
}

struct target target_copy(const struct target *prepared) {
    struct target copy = *prepared;
    copy.path = memory_string(prepared->path);
    copy.environment = environment_copy(prepared->environment.items);
    return copy;
}

void target_set(struct target *target, enum setting_index index, const char *value) {
    FREED char *name = memory_format(SETTINGS_PREFIX "%s", settings_table[index].name);
    budget_force(&target->budget, index, value ? value : settings_table[index].fallback);
    target->budget.given[index] = value ? target->budget.given[index] : NULL;
    environment_set(&target->environment, name, value);
}

// Times are rounded up to one of a few values, because the text of each setting is interned and so
// never freed.
void target_set_floor(struct target *target, enum resource kind, uint64_t limit) {
    bool is_time = resources[kind].unit == RESOURCE_IN_NANOSECONDS;
    uint64_t unit = is_time ? UNITS_US : 1;
    while (is_time && limit / unit >= 16)
        unit *= 2;
    limit = (limit + unit - 1) / unit * unit;
    FREED char *text =
        memory_format("%" PRIu64 "%s", is_time ? limit / UNITS_US : limit, is_time ? "us" : "");
    if (settings_number(&target->budget.settings, resources[kind].floor) != limit)
        target_set(target, resources[kind].floor, text);
}

void target_free(struct target *target) {
    free(target->path);
    target->path = NULL;
    strings_free(&target->environment);
}

string_list target_arguments(const struct target *target, const char *input, uint64_t input_size) {
    string_list words = {0};
    for (char **word = target->command; *word; word++)
        LIST_ADD(&words,
                 input && words.count ? quote_replace(*word, "@@", input) : memory_string(*word));
    if (target->guard->add_arguments)
        target->guard->add_arguments(target, &words, input, input_size);
    return words;
}

// clang's ASan tells the library of a request only after granting it, and granting 16 GiB takes it
// seconds. So ASan's own limit is set to refuse what is far past the budget.
void target_add_asan_options(string_list *environment, const struct target *target,
                             uint64_t input_size, bool as_fuzzed) {
    uint64_t allowed = resource_allowed(&target->budget.settings, RESOURCE_BYTES, input_size);
    uint64_t limit_mib = budget_max(budget_multiply(allowed, BUDGET_CLEAR_MISS) / BUDGET_MIB + 1,
                                    ASAN_LIMIT_MIN_MIB);
    bool is_limited = limit_mib < BUDGET_MIB && target->budget.settings.action == SETTINGS_ABORT;
    FREED char *options = memory_format(
        "verify_asan_link_order=0:max_allocation_size_mb=%" PRIu64 "%s", is_limited ? limit_mib : 0,
        as_fuzzed ? ":abort_on_error=1:symbolize=0:detect_leaks=0" : "");
    environment_add_options(environment, "ASAN_OPTIONS", options);
    // These overrule the user's own. A request that ASan refuses in silence is never seen, and nor
    // are the frames that it keeps on the heap.
    const struct settings *settings = &target->budget.settings;
    FREED char *all = memory_format(
        "%s%s%s", environment_value(environment, "ASAN_OPTIONS"),
        allowed != BUDGET_NONE && settings->action == SETTINGS_ABORT
            ? ":allocator_may_return_null=0"
            : "",
        resource_is_on(settings, RESOURCE_STACK) ? ":detect_stack_use_after_return=0" : "");
    environment_set(environment, "ASAN_OPTIONS", all);
    // A panic of Go's otherwise ends with status 2, which is no finding.
    if (as_fuzzed)
        environment_set(environment, "GOTRACEBACK", "crash");
}

void target_add_sanitizer_options(string_list *environment, const struct target *target,
                                  uint64_t input_size, bool as_fuzzed) {
    target_add_asan_options(environment, target, input_size, as_fuzzed);
    if (target->guard->add_options)
        target->guard->add_options(target, environment, as_fuzzed);
    if (!as_fuzzed)
        return;
    environment_add_options(environment, "UBSAN_OPTIONS",
                            "halt_on_error=1:abort_on_error=1:symbolize=0");
    // Printing a backtrace makes Rust request many MiB, which would turn a panic into a finding of
    // allocation.
    environment_set(environment, "RUST_BACKTRACE", NULL);
    environment_set(environment, "PYTHONDONTWRITEBYTECODE", "1"); // the room would drop it
    environment_add_options(environment, "MSAN_OPTIONS", "abort_on_error=1:symbolize=0");
}

// A sandbox may hide the count of bytes written from any guard.
unsigned target_unsure_kinds(const struct target *target) {
    return 1U << RESOURCE_WRITTEN | (target->guard ? target->guard->unsure_kinds : 0);
}

bool target_is_instrumented(const struct target *target) {
    return binary_contains(target->path, "__AFL_SHM_ID");
}
