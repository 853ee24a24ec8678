// The guards that preload the library: into any program, and into a libFuzzer binary, which has to
// be told to run one file.
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/installed.h"
#include "binary/binary.h"
#include "binary/program.h"
#include "run/libfuzzer.h"
#include "run/target.h"

// With another library, only running the target can tell.
static const char *obstacle(const struct target *target) {
    return target->library ? NULL : program_obstacle(target->path);
}

// fuzzbudget-link.o would have read it, but stands aside for the library that we preload.
static void mention_linked_budget(const struct target *target) {
    FREED char *own = memory_format("%s.budget", target->path);
    FREED char *shared =
        memory_format("%.*sfuzzbudget.budget", (int)(files_base_name(own) - own), own);
    const char *file = files_exists("%s", own) ? own : files_exists("%s", shared) ? shared : NULL;
    if (file && !target->budget.given[SETTING_INDEX_bytes] &&
        binary_contains(target->path, SETTINGS_LINKED_VARIABLE))
        tell_once("%s isn't read unless you name it with --budget", file);
}

// Ours goes first, or an allocator that the user preloads would hide malloc from it.
static bool prepare(struct target *target) {
    mention_linked_budget(target);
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

static struct launch start(struct process_request request, string_list *environment,
                           const struct channel *channel) {
    environment_set(environment, RECORD_VARIABLE, channel->variable);
    request.environment = environment->items;
    return (struct launch){.target = process_start(&request)};
}

const struct guard preload_guard = {
    .verb = "guard",
    .flag = "",
    .can_serve = true,
    .obstacle = obstacle,
    .prepare = prepare,
    .start = start,
};

static bool prepare_harness(struct target *target) {
    target->has_asan = binary_contains(target->path, "__asan_init");
    target->takes_path |= target->is_for_inputs;
    return (!target->is_for_inputs || libfuzzer_check_command(target->command)) && prepare(target);
}

// libFuzzer gets the input even without @@. Its SIGABRT handler saves the input, which is of use
// only while it fuzzes, so the handler is turned off when it runs files.
static void add_arguments(const struct target *target, string_list *words, const char *input,
                          uint64_t input_size) {
    const char *operand = libfuzzer_operand(target->command);
    if (input)
        libfuzzer_warn_if_cut(target->command, input_size);
    if (input && !operand && !libfuzzer_has_placeholder(target->command))
        libfuzzer_add_word(words, input);
    if (target->is_for_inputs)
        libfuzzer_leave_verdicts_to_us(words);
    else if (operand ? !files_is_folder("%s", operand) && !libfuzzer_mode(target->command)
                     : !!input)
        libfuzzer_default_flag(words, "handle_abrt", "0");
}

// clang gives every libFuzzer binary UBSan's runtime, which would turn a fault into an abort.
static void add_options(const struct target *target, string_list *environment, bool as_fuzzed) {
    if (as_fuzzed && !target->has_asan)
        environment_add_options(environment, "UBSAN_OPTIONS",
                                "handle_segv=0:handle_sigbus=0:handle_sigfpe=0");
}

const struct guard harness_guard = {
    .verb = "guard",
    .flag = "",
    .can_serve = true,
    .obstacle = obstacle,
    .prepare = prepare_harness,
    .start = start,
    .add_arguments = add_arguments,
    .add_options = add_options,
};
