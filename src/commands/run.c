// fuzzbudget run: one guarded execution, in the foreground.
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/process.h"
#include "binary/binary.h"
#include "binary/symbols.h"
#include "commands/command.h"
#include "core/arguments.h"
#include "core/budget.h"
#include "core/message.h"
#include "report/outcome_text.h"
#include "run/advice.h"
#include "run/debugger.h"
#include "run/execute.h"
#include "run/libfuzzer.h"
#include "run/relay.h"
#include "run/startup.h"

static struct {
    const char *json;
    bool gdb;
    const char *gdbserver;
} own;

static const struct own_option own_options[] = {
    OPTION_JSON(&own.json),
    {"gdb", 0, NULL, "Run it in gdb with no time limit, and stop at the offending call",
     .is_on = &own.gdb},
    {"gdbserver", 0, "PORT", "The same, but wait for a debugger on 127.0.0.1:PORT",
     .text = &own.gdbserver},
    {0},
};

// The size that the library will find in the command's words.
static uint64_t size_of_named_files(const struct target *target, bool *names_a_file) {
    uint64_t total = 0;
    for (unsigned i = 1; target->command[i]; i++) {
        const char *path = arguments_input_path(target->command, i);
        uint64_t size;
        if (path && files_size(path, &size)) {
            total = budget_add(total, size);
            *names_a_file = true;
        }
    }
    return total;
}

// Whether a pipe must be sized before the target starts. On the wall clock, the wait for a slow
// writer would otherwise be charged to the target. And ASan's limit on one request depends on the
// size, and can't be changed once ASan has started.
static bool needs_size_early(const struct target *target) {
    return target->budget.settings.clock == SETTINGS_WALL ||
           (!target->guard->is_outside && binary_contains(target->path, "__asan_init"));
}

// libFuzzer takes only a regular file, so a pipe is copied to one.
static bool give_stdin_to_libfuzzer(struct execution *execution) {
    if (relay_is_needed()) {
        size_t size;
        FREED char *content = files_read("/dev/stdin", RELAY_SIZE_MAX, &size);
        int copy = content ? files_temporary() : -1;
        if (copy < 0)
            return false;
        if (!files_write_all(copy, content, size) || dup2(copy, STDIN_FILENO) < 0)
            return fail_errno("can't copy standard input to TMPDIR");
        close(copy);
    }
    execution->input = files_size("/dev/stdin", &execution->input_size) ? "/dev/stdin" : NULL;
    return true;
}

static bool prepare_input(const struct target *target, bool is_debugged,
                          struct execution *execution) {
    const struct settings *settings = &target->budget.settings;
    if (target->takes_path && !settings->input)
        return fail("@@ stands for the input file; name that with --input FILE");
    execution->input = settings->input;
    if (target->guard == &harness_guard && !settings->input) {
        // It may be about to fuzz, and then the sizes aren't known.
        execution->input_size = RELAY_SIZE_MAX;
        return libfuzzer_operand(target->command) || libfuzzer_flag(target->command, "runs") ||
               libfuzzer_flag(target->command, "max_total_time") ||
               give_stdin_to_libfuzzer(execution);
    }
    if (settings->input_size != BUDGET_NONE) {
        execution->input_size = settings->input_size;
        return true;
    }
    if (settings->input)
        return files_size(settings->input, &execution->input_size);
    execution->input_size = size_of_named_files(target, &execution->names_a_file);
    execution->relays_stdin = relay_is_needed();
    uint64_t size = 0;
    if (!execution->relays_stdin)
        files_size("/dev/stdin", &size);
    else if (!is_debugged && needs_size_early(target))
        size = relay_settle();
    else
        size = RELAY_SIZE_MAX;
    execution->input_size = budget_add(execution->input_size, size);
    return true;
}

// gdb reads its commands from a terminal or a pipe. A file on standard input is the target's.
static void debug(struct options *options, const struct execution *execution) {
    unsigned port;
    uint64_t size;
    // The debugger takes our place, so a pipe is sized now or never.
    if (own.gdbserver && execution->relays_stdin && !execution->names_a_file &&
        (size = relay_settle()) < RELAY_SIZE_MAX) {
        FREED char *digits = memory_format("%" PRIu64, size);
        environment_set(&options->target.environment, SETTINGS_PREFIX "INPUT_SIZE", digits);
    }
    if (!own.gdbserver)
        debugger_run_gdb(&options->target, execution->input,
                         files_size("/dev/stdin", &size) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 10)
                                                         : 0);
    else if (command_parse_number("--gdbserver", own.gdbserver, 0, 65535, &port))
        debugger_run_server(&options->target, execution->input, STDIN_FILENO, port);
}

static void tell_verbosely(const struct settings *settings, const struct outcome *outcome) {
    char buffer[512];
    struct text text = TEXT_IN(buffer);
    if (outcome) {
        struct record_input input = {.source = outcome->size_is_known ? RECORD_SOURCE_FILES
                                                                      : RECORD_SOURCE_UNKNOWN};
        message_add_usage(&text, settings, outcome->used, &input, outcome->size);
    } else {
        message_add_budget(&text, settings);
    }
    if (settings->verbose)
        tell("%s", buffer);
    if (settings->verbose && outcome)
        tell("%s was resident at the peak", units_size(outcome->resident_peak).text);
}

// The resource for whose budget the target was stopped, or RESOURCES. With --action log or fail, a
// target that went on past its budget keeps its own status. A hang counts as time.
static enum resource stopped_for(const struct outcome *outcome, const struct settings *settings) {
    enum resource kind = outcome_resource_of(outcome->verdict);
    if (kind < RESOURCES && settings->action == SETTINGS_ABORT)
        return kind;
    if (outcome->evidence && outcome->evidence->waited_ns)
        return RESOURCE_TIME;
    EACH_RESOURCE (other)
        if (kind < RESOURCES && settings->action == SETTINGS_FAIL && other != RESOURCE_BYTES &&
            outcome_share_of(outcome, other) > 1)
            return other;
    return RESOURCES;
}

static int run(struct options *options) {
    struct target *target = &options->target;
    const struct settings *settings = &target->budget.settings;
    bool is_debugged = own.gdb || own.gdbserver;
    if (is_debugged && (own.json || (own.gdb && own.gdbserver))) {
        fail("only one of --gdb, --gdbserver and --json can be given");
        return STATUS_FAILED;
    }
    if (is_debugged && target->guard == &tracer_guard) {
        fail("a debugger can't attach to a program under --trace; its report has the stack");
        return STATUS_FAILED;
    }
    if (is_debugged)
        budget_force(&target->budget, SETTING_INDEX_time_ns, "none");
    if (is_debugged && !target->budget.given[SETTING_INDEX_written]) // its ticks would stop gdb
        budget_force(&target->budget, SETTING_INDEX_written, "none");
    struct execution execution = {.foreground = true, .overshoot = 1};
    if (!files_can_create(own.json) || !target_prepare(target) ||
        !prepare_input(target, is_debugged, &execution))
        return command_failure(options);
    if (target->guard == &harness_guard && !target->budget.given[SETTING_INDEX_format])
        target_set(target, SETTING_INDEX_format, "libfuzzer");
    if (is_debugged) {
        debug(options, &execution);
        return STATUS_FAILED;
    }

    tell_verbosely(settings, NULL);
    if (!target->guard->is_outside) // the kernel ends all that is traced when we end
        cleanup_start();
    struct outcome outcome;
    if (!execute(target, &execution, &outcome))
        return command_failure(options);
    enum resource stopped = stopped_for(&outcome, settings);
    int status =
        stopped < RESOURCES ? resources[stopped].exit_status : process_shell_status(outcome.status);
    if (outcome.verdict != VERDICT_OK) {
        if (stopped < RESOURCES)
            cleanup_kill_descendants();
        symbols_resolve();
        const char *excess = stopped < RESOURCES ? startup_excess_in(target, &outcome) : NULL;
        if (excess) {
            fail("%s", excess);
            status = STATUS_FAILED;
        } else {
            advice_on_lines(&outcome);
            outcome_print(stderr, &outcome, settings);
        }
    }
    tell_verbosely(settings, &outcome);
    if (own.json) {
        json_t *result = json_header(target->command, settings);
        json_object_update_new(result, outcome_json(NULL, &outcome, settings));
        status = json_save(own.json, result) ? status : STATUS_FAILED;
    }
    outcome_free(&outcome);
    return status;
}

const struct command command_run = {
    "run",
    "Guard one execution of any program",
    "-- COMMAND...",
    "Runs COMMAND, with all its child processes, as one execution under the budget.\v"
    "Example:\n  fuzzbudget run --bytes 16M -- xz -t suspicious.xz\n\n"
    "Exits with COMMAND's own status (128 + N for signal N); 70 for time or a hang; 71 for "
    "allocation; 72 for output; 73 for stack depth; 125 for bad usage or a target that can't be "
    "guarded; 126 or 127 if COMMAND can't "
    "be run or found.",
    SHAPE_COMMAND,
    own_options,
    run,
};
