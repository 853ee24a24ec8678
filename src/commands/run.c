// fuzzbudget run: one guarded execution, in the foreground.
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "basics/fail.h"
#include "basics/files.h"
#include "basics/process.h"
#include "commands/command.h"
#include "core/budget.h"
#include "core/message.h"
#include "reports/finding.h"
#include "targets/debugger.h"
#include "targets/execute.h"
#include "targets/spool.h"
#include "targets/symbols.h"

enum { OPTION_GDB = OPTION_OWN, OPTION_GDBSERVER };

static const struct argp_option own_options[] = {
    OPTION_JSON_ENTRY,
    {"gdb", OPTION_GDB, NULL, 0, "Run it in gdb with no time limit, and stop at the offending call",
     0},
    {"gdbserver", OPTION_GDBSERVER, "PORT", 0,
     "The same, but wait for a debugger on 127.0.0.1:PORT", 0},
    {0},
};

// At least the size that the library will find in the command's words.
static uint64_t size_of_named_files(const struct target *target, bool *names_a_file) {
    uint64_t total = 0;
    for (char **word = target->command + 1; *word; word++) {
        const char *equals = **word == '-' ? strchr(*word, '=') : NULL;
        uint64_t size;
        if (files_size(equals ? equals + 1 : *word, &size)) {
            total = budget_add(total, size);
            *names_a_file = true;
        }
    }
    return total;
}

static bool prepare_input(const struct target *target, bool may_spool,
                          struct execution *execution) {
    const struct settings *settings = &target->budget.settings;
    if (target->takes_path && !settings->input)
        return fail("@@ stands for the input file; name that with --input FILE");
    execution->input = settings->input;
    if (settings->input_size != BUDGET_NONE) {
        execution->input_size = settings->input_size;
        return true;
    }
    if (settings->input)
        return files_size(settings->input, &execution->input_size);
    bool names_a_file = false;
    execution->input_size = size_of_named_files(target, &names_a_file);
    if (may_spool && !spool_stdin(!names_a_file, &execution->spooled_stdin))
        return false;
    FREED char *stdin_path = memory_format("/dev/fd/%d", execution->spooled_stdin);
    uint64_t size = 0;
    files_size(stdin_path, &size);
    execution->input_size = budget_add(execution->input_size, size);
    return true;
}

// gdb reads its commands from a terminal or a pipe. A file on standard input is the target's.
static void debug(const struct options *options, const struct execution *execution) {
    const char *port_text = OWN(options, OPTION_GDBSERVER);
    unsigned port;
    uint64_t size;
    if (!port_text)
        debugger_run_gdb(&options->target, execution->input,
                         files_size("/dev/stdin", &size) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 10)
                                                         : 0);
    else if (command_parse_number("--gdbserver", port_text, 0, 65535, &port))
        debugger_run_server(&options->target, execution->input, execution->spooled_stdin, port);
}

static void tell_verbosely(const struct settings *settings, const struct outcome *outcome) {
    char buffer[512];
    struct text text = TEXT_IN(buffer);
    if (outcome) {
        struct record_input input = {.source = outcome->size_is_known ? RECORD_SOURCE_FILES
                                                                      : RECORD_SOURCE_UNKNOWN};
        message_add_usage(&text, settings, outcome->used[RECORD_BYTES], outcome->used[RECORD_TIME],
                          &input, outcome->size);
    } else {
        message_add_budget(&text, settings);
    }
    if (settings->verbose)
        tell("%s", buffer);
}

// With --action log or fail, a target that went on past its budget keeps its own status.
static int status_of(const struct outcome *outcome, const struct settings *settings) {
    if (outcome->verdict == VERDICT_BYTES && settings->action == SETTINGS_ABORT)
        return STATUS_BYTES;
    if ((outcome->evidence && outcome->evidence->waited_ns) ||
        (outcome->verdict != VERDICT_OK && settings->action != SETTINGS_LOG &&
         outcome_share_of(outcome, RECORD_TIME) > 1))
        return STATUS_TIME;
    return process_shell_status(outcome->status);
}

static int run(struct options *options) {
    struct target *target = &options->target;
    const struct settings *settings = &target->budget.settings;
    bool in_gdb = OWN(options, OPTION_GDB);
    bool is_debugged = in_gdb || OWN(options, OPTION_GDBSERVER);
    if (is_debugged && (options->json || (in_gdb && OWN(options, OPTION_GDBSERVER)))) {
        fail("only one of --gdb, --gdbserver and --json can be given");
        return STATUS_FAILED;
    }
    if (is_debugged)
        budget_force(&target->budget, SETTING_INDEX_time_ns, "none");
    struct execution execution = {.foreground = true, .overshoot = 1};
    if (!files_can_create(options->json) || !target_prepare(target) ||
        !prepare_input(target, !in_gdb, &execution))
        return command_failure(options);
    if (is_debugged) {
        debug(options, &execution);
        return STATUS_FAILED;
    }

    tell_verbosely(settings, NULL);
    process_adopt_orphans();
    struct outcome outcome;
    if (!execute(target, &execution, &outcome))
        return command_failure(options);
    int status = status_of(&outcome, settings);
    if (outcome.verdict != VERDICT_OK) {
        if (status == STATUS_BYTES || status == STATUS_TIME)
            process_kill_descendants();
        symbols_resolve();
        finding_print(stderr, &outcome, settings);
    }
    tell_verbosely(settings, &outcome);
    if (options->json) {
        json_t *result = json_header(target->command, settings);
        json_object_update_new(result, finding_json(NULL, &outcome, settings));
        status = json_save(options->json, result) ? status : STATUS_FAILED;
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
    "allocation; 125 for bad usage or a target that can't be guarded; 126 or 127 if COMMAND can't "
    "be run or found.",
    SHAPE_COMMAND,
    own_options,
    run,
};
