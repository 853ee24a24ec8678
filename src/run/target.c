// A command to guard, and the environment that guards it.
#include "run/target.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/installed.h"
#include "base/process.h"
#include "base/quote.h"
#include "binary/binary.h"
#include "binary/program.h"
#include "core/budget.h"
#include "core/record.h"
#include "run/libfuzzer.h"
#include "trace/launch.h"

#define ASAN_LIMIT_MIN_MIB 1024 // leaves room for a harness's set-up, which isn't charged

// Ours goes first, or an allocator that the user preloads would hide malloc from it.
static bool preload_library(struct target *target) {
    FREED char *library =
        target->library ? realpath(target->library, NULL) : installed_find("libfuzzbudget.so");
    if (!library)
        return target->library ? fail_errno("can't find the library %s", target->library) : false;
    if (!files_size(library, &(uint64_t){0}))
        return fail("--library takes a regular file, not '%s'", target->library);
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
    // It stays open: the reader of a FIFO would take its closing for the end.
    return !settings->log ||
           open(settings->log, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666) >= 0 ||
           (errno == ENXIO
                ? fail("--log names '%s', a pipe that nothing reads", settings->log)
                : fail_errno("--log takes a file that can be written, not '%s'", settings->log));
}

static bool has_placeholder(char *const *command) {
    for (char *const *word = command + 1; *word; word++)
        if (strstr(*word, "@@"))
            return true;
    return false;
}

// fuzzbudget-link.o would have read it, but stands aside for the library that we preload.
static void mention_linked_budget(const struct target *target) {
    FREED char *own = memory_format("%s.budget", target->path);
    FREED char *shared =
        memory_format("%.*sfuzzbudget.budget", (int)(files_base_name(own) - own), own);
    const char *file = files_exists("%s", own) ? own : files_exists("%s", shared) ? shared : NULL;
    if (file && !target->budget.given[SETTING_INDEX_bytes] &&
        binary_contains(target->path, "__FUZZBUDGET_LINKED"))
        tell_once("%s isn't read unless you name it with --budget", file);
}

static const char *find_obstacle(const struct target *target) {
    // With another library, only running the target can tell.
    if (!target->is_traced)
        return target->library ? NULL : program_obstacle(target->path);
    if (target->library)
        return "--library is for the preload, and --trace has none";
    if (resource_is_on(&target->budget.settings, RESOURCE_STACK) && !target->allows_unguarded &&
        !(target->optional_kinds >> RESOURCE_STACK & 1) && program_is_go(target->path))
        return "its stack depth can't be judged, because Go keeps its stacks on the heap, where "
               "they count as bytes; leave --stack out";
    return launch_obstacle(target->path);
}

bool target_prepare(struct target *target) {
    target->error_status = SETTINGS_EXIT_STATUS;
    target->path = process_find(target->command[0]);
    if (!target->path) {
        target->error_status = errno == ENOENT ? TARGET_NOT_FOUND : TARGET_NOT_EXECUTABLE;
        return fail_errno("can't run %s", target->command[0]);
    }
    target->is_libfuzzer = !target->is_traced && libfuzzer_is_binary(target->path);
    const char *obstacle = find_obstacle(target);
    if (obstacle)
        return fail("can't %s %s: %s", target->is_traced ? "trace" : "guard", target->path,
                    obstacle);
    mention_linked_budget(target);
    target->has_asan = target->is_libfuzzer && binary_contains(target->path, "__asan_init");
    bool must_get_path = target->is_libfuzzer && target->is_for_inputs;
    if (must_get_path && !libfuzzer_check_command(target->command))
        return false;
    target->takes_path = must_get_path || has_placeholder(target->command);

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
    return check_paths(&target->budget.settings) && (target->is_traced || preload_library(target));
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
    if (!target->is_libfuzzer)
        return words;
    const char *operand = libfuzzer_operand(target->command);
    if (input && !operand && !libfuzzer_has_placeholder(target->command))
        libfuzzer_add_word(&words, input);
    // libFuzzer's SIGABRT handler saves the input, which is of use only while it fuzzes. When it
    // runs files, the handler is turned off.
    if (target->is_for_inputs)
        libfuzzer_leave_verdicts_to_us(&words);
    else if (operand ? !files_is_folder("%s", operand) && !libfuzzer_mode(target->command)
                     : !!input)
        libfuzzer_default_flag(&words, "handle_abrt", "0");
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
}

void target_add_sanitizer_options(string_list *environment, const struct target *target,
                                  uint64_t input_size, bool as_fuzzed) {
    target_add_asan_options(environment, target, input_size, as_fuzzed);
    if (target->is_traced) // the check for leaks is a tracer itself, and would hang
        environment_add_options(environment, "LSAN_OPTIONS", "detect_leaks=0");
    if (!as_fuzzed)
        return;
    environment_add_options(environment, "UBSAN_OPTIONS",
                            "halt_on_error=1:abort_on_error=1:symbolize=0");
    // clang gives every libFuzzer binary UBSan's runtime, which would turn a fault into an abort.
    if (target->is_libfuzzer && !target->has_asan)
        environment_add_options(environment, "UBSAN_OPTIONS",
                                "handle_segv=0:handle_sigbus=0:handle_sigfpe=0");
    // Printing a backtrace makes Rust request many MiB, which would turn a panic into a finding of
    // allocation.
    environment_set(environment, "RUST_BACKTRACE", NULL);
    // A panic of Go's otherwise ends with status 2, which is no finding.
    if (target->is_traced && !environment_value(environment, "GOTRACEBACK"))
        environment_set(environment, "GOTRACEBACK", "crash");
    environment_add_options(environment, "MSAN_OPTIONS", "abort_on_error=1:symbolize=0");
}

bool target_is_instrumented(const struct target *target) {
    return binary_contains(target->path, "__AFL_SHM_ID");
}
