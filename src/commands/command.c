// What the commands share.
#include "commands/command.h"

#include <argp.h>
#include <errno.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/outputs.h"
#include "base/period.h"
#include "campaign/campaign_file.h"
#include "core/budget.h"
#include "core/units.h"

enum {
    OPTION_OWN = 256, // and up, for those that have no letter
    OPTION_BUDGET = 512,
    OPTION_HANG_AFTER,
    OPTION_ALLOW_UNGUARDED,
    OPTION_LIBRARY,
    OPTION_TRACE,
    OPTION_WRITABLE,
    OPTION_SETTING
};

#define SETTING_KEY(field) \
    (SETTING_INDEX_##field == SETTING_INDEX_verbose ? 'v' : OPTION_SETTING + SETTING_INDEX_##field)

static const struct argp_option guard_options[] = {
    {NULL, 0, NULL, 0,
     "The budget (a flag beats --budget, which beats the FUZZBUDGET_ variables):", 1},
    {"budget", OPTION_BUDGET, "FILE", 0, "Read settings from FILE, as calibrate writes it", 0},
#define SETTING(field, name, flag, kind, argument, fallback, help)                                \
    {flag,                                                                                        \
     SETTING_KEY(field),                                                                          \
     SETTING_##kind == SETTING_SWITCH ? "0|1" : (argument),                                       \
     SETTING_##kind == SETTING_SWITCH ? OPTION_ARG_OPTIONAL : 0,                                  \
     SETTING_INDEX_##field == SETTING_INDEX_written ? help " (default: " TARGET_WRITTEN_DEFAULT   \
                                                           ")"                                    \
     : sizeof(fallback) > 1 && SETTING_##kind != SETTING_SWITCH ? help " (default: " fallback ")" \
                                                                : (help),                         \
     0},
#include "core/settings.def"
#undef SETTING
    {NULL, 0, NULL, 0, "The target:", 2},
    {"hang-after", OPTION_HANG_AFTER, "DURATION", 0,
     "Stop it as a hang after this much wall time, or never with none (default: ten times the time "
     "allowance)",
     0},
    {"trace", OPTION_TRACE, NULL, 0,
     "Guard it from outside, as a static, Go or musl program needs. This counts the pages by which "
     "its heap grows",
     0},
    {"allow-unguarded", OPTION_ALLOW_UNGUARDED, NULL, 0,
     "Go on though a part of it can't be guarded", 0},
    {"writable", OPTION_WRITABLE, "PATH", 0,
     "Let its writes to this file or folder be real; every command but run throws the others away",
     0},
    {"library", OPTION_LIBRARY, "FILE", 0,
     "Preload this build of libfuzzbudget.so, such as a 32-bit one", 0},
    {0},
};

struct parsing {
    const struct command *command;
    struct options *options;
};

bool command_parse_number(const char *flag, const char *text, unsigned least, unsigned most,
                          unsigned *number) {
    char *end;
    unsigned long long value = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || value < least || value > most)
        return fail("%s takes a whole number from %u to %u, not '%s'", flag, least, most, text);
    *number = (unsigned)value;
    return true;
}

static bool parse_duration(const char *flag, const char *text, uint64_t *duration_ns) {
    return ((units_parse_duration(text, duration_ns) || period_parse(text, duration_ns)) &&
            *duration_ns) ||
           fail("%s takes a time above 0, as in 90s, 10m or P2DT3H4M, not '%s'", flag, text);
}

static int key_of(const struct own_option *table, const struct own_option *option) {
    return option->letter ? option->letter : OPTION_OWN + (int)(option - table);
}

static bool parse_own_option(const struct own_option *option, char *argument) {
    FREED char *flag =
        option->letter ? memory_format("-%c", option->letter) : memory_format("--%s", option->name);
    if (option->is_on)
        *option->is_on = true;
    if (option->text || option->output)
        *(option->text ? option->text : option->output) = argument;
    if (option->list)
        LIST_ADD(option->list, argument);
    if (option->duration_ns)
        return parse_duration(flag, argument, option->duration_ns);
    return !option->number ||
           command_parse_number(flag, argument, option->least, option->most, option->number);
}

static error_t parse_guard_option(int key, char *argument, struct argp_state *state) {
    struct options *options = state->input;
    switch (key) {
    case OPTION_BUDGET:
        options->budget_file = argument;
        return 0;
    case OPTION_HANG_AFTER:
        options->target.hang_after_given = argument;
        if (units_parse_duration(argument, &options->target.hang_after_ns) &&
            options->target.hang_after_ns)
            return 0;
        fail("--hang-after takes a duration above 0 with a unit, as in 10s, or none, not '%s'",
             argument);
        return EINVAL;
    case OPTION_ALLOW_UNGUARDED:
        options->target.allows_unguarded = options->target.is_unguarded_given = true;
        return 0;
    case OPTION_TRACE:
        options->target.guard = &tracer_guard;
        return 0;
    case OPTION_WRITABLE:
        LIST_ADD(&options->target.writable, realpath(argument, NULL));
        if (options->target.writable.items[options->target.writable.count - 1])
            return 0;
        fail_errno("--writable takes a file or a folder that exists, not '%s'", argument);
        return EINVAL;
    case OPTION_LIBRARY:
        options->target.library = argument;
        return 0;
    default:
        break;
    }
    for (size_t i = 0; i < SETTINGS_COUNT; i++)
        if (key == guard_options[2 + i].key) {
            FREED char *flag = memory_format("--%s", guard_options[2 + i].name);
            return budget_set(&options->flags, &settings_table[i], argument ? argument : "1", flag)
                       ? 0
                       : EINVAL;
        }
    return ARGP_ERR_UNKNOWN;
}

static void check_operands(const struct parsing *parsing, struct argp_state *state) {
    enum command_shape shape = parsing->command->shape;
    char **command = parsing->options->target.command;
    size_t paths = parsing->options->paths.count;
    if (shape < SHAPE_PATHS_MAYBE_COMMAND && !command)
        argp_error(state, "no command to run; give it after --");
    if (shape == SHAPE_OPTIONS_AND_COMMAND && paths)
        argp_error(state, "unexpected '%s' before --", parsing->options->paths.items[0]);
    if (shape != SHAPE_COMMAND && shape != SHAPE_OPTIONS_AND_COMMAND && !paths)
        argp_error(state, "no path is given");
}

static error_t parse_option(int key, char *argument, struct argp_state *state) {
    const struct parsing *parsing = state->input;
    struct options *options = parsing->options;
    const struct own_option *table = parsing->command->options;
    enum command_shape shape = parsing->command->shape;
    switch (key) {
    case ARGP_KEY_INIT:
        if (shape != SHAPE_PATHS)
            state->child_inputs[0] = options;
        return 0;
    case ARGP_KEY_ARG:
        if (shape == SHAPE_COMMAND ||
            (shape != SHAPE_PATHS && state->quoted && state->next > state->quoted)) {
            options->target.command = state->argv + state->next - 1;
            state->next = state->argc;
        } else {
            LIST_ADD(&options->paths, argument);
        }
        return 0;
    case ARGP_KEY_END:
        check_operands(parsing, state);
        return 0;
    default:
        for (const struct own_option *option = table; option && option->name; option++)
            if (key == key_of(table, option))
                return parse_own_option(option, argument) ? 0 : EINVAL;
        return ARGP_ERR_UNKNOWN;
    }
}

// A folder may be somebody else's, so it gets no say in which files are written, or what a broken
// budget leads to.
static bool is_taken_from_folder(enum setting_index index) {
    return resource_of_setting(index) < RESOURCES || index == SETTING_INDEX_clock ||
           index == SETTING_INDEX_feedback || index == SETTING_INDEX_fork_server;
}

// `stored` may be NULL.
static bool settle_budget(struct options *options, const char *stored) {
    struct budget *budget = &options->target.budget;
    struct budget folders = {0};
    struct budget files = {0};
    if (!budget_from_environment(budget) || (stored && !budget_read_file(&folders, stored)) ||
        (options->budget_file && !budget_read_file(&files, options->budget_file)))
        return false;
    struct settings own = target_settings(budget);
    for (enum setting_index i = 0; i < SETTINGS_COUNT; i++) {
        const char *name = settings_table[i].name;
        const char *given = options->flags.given[i] ? options->flags.given[i] : files.given[i];
        if (given || (folders.given[i] && is_taken_from_folder(i)))
            budget_force(budget, i, given ? given : folders.given[i]);
        if (given || !folders.given[i])
            continue;
        if (!is_taken_from_folder(i))
            inform("%s sets " SETTINGS_PREFIX "%s, which is no limit and is ignored", stored, name);
        else if (resource_of_setting(i) < RESOURCES &&
                 settings_number(&budget->settings, i) > settings_number(&own, i))
            tell("%s loosens your budget, with " SETTINGS_PREFIX "%s=%s", stored, name,
                 folders.given[i]);
    }
    return true;
}

static bool add_outputs(const struct own_option *table) {
    for (const struct own_option *option = table; option && option->name; option++) {
        FREED char *flag = memory_format("--%s", option->name);
        if (option->output && !outputs_add(*option->output, flag))
            return false;
    }
    return true;
}

bool command_adopt_budget(struct options *options, const char *path) {
    FREED char *folder = campaign_file_find(path);
    if (!folder)
        return true;
    FREED char *stored = memory_format("%s/" CAMPAIGN_BUDGET_NAME, folder);
    inform("the budget is that of %s, unless a flag changes it", stored);
    struct campaign_file campaign = {0};
    campaign_file_read(folder, &campaign); // a broken one says so, and the budget still holds
    options->target.crash_status = campaign.crash_status;
    campaign_file_free(&campaign);
    return settle_budget(options, stored);
}

bool command_parse(const struct command *command, int argc, char **argv, struct options *options) {
    static const struct argp guard = {.options = guard_options, .parser = parse_guard_option};
    static const struct argp_child children[] = {{.argp = &guard}, {0}};
    bool has_target = command->shape != SHAPE_PATHS;
    LIST(struct argp_option) own = {0};
    for (const struct own_option *option = command->options; option && option->name; option++)
        LIST_ADD(&own, {option->name, key_of(command->options, option), option->argument, 0,
                        option->help, 0});
    struct argp argp = {.options = own.items,
                        .parser = parse_option,
                        .args_doc = command->usage,
                        .doc = command->help,
                        .children = has_target ? children : NULL};
    static char name[32];
    snprintf(name, sizeof name, "fuzzbudget %s", command->name);
    argv[0] = name;
    argp_err_exit_status = STATUS_FAILED;
    error_t error =
        argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &(struct parsing){command, options});
    free(own.items);
    return !error && add_outputs(command->options) && (!has_target || settle_budget(options, NULL));
}

int command_failure(const struct options *options) {
    return options->target.error_status ? options->target.error_status : STATUS_FAILED;
}

FILE *command_results_stream(const char *file) {
    return files_is_stdout(file) ? stderr : stdout;
}
