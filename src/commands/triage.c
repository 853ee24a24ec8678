// fuzzbudget triage: from saved inputs to a short list of distinct failures.
#include <string.h>
#include <unistd.h>

#include "basics/fail.h"
#include "basics/files.h"
#include "basics/quote.h"
#include "commands/triage_work.h"
#include "reports/ledger.h"

#define DEFAULT_FOLDER "fuzzbudget-triage"

enum { OPTION_SHARD = OPTION_TRIAGE_END, OPTION_MERGE };

static const struct argp_option own_options[] = {
    {"output", 'o', "FOLDER", 0,
     "Write there (default: the campaign's own folder, or else " DEFAULT_FOLDER ")", 0},
    OPTION_JOBS_ENTRY,
    TRIAGE_OPTIONS,
    {"shard", OPTION_SHARD, "I/N", 0, "Do only the I-th of N parts, counting from 1", 0},
    {"merge", OPTION_MERGE, NULL, 0, "Merge the shards that were written to PATH", 0},
    {0},
};

static bool parse_shard(struct triage *triage) {
    const struct options *options = triage->options;
    if (!OWN(options, OPTION_SHARD))
        return true;
    if (OWN(options, OPTION_MERGE) || OWN(options, OPTION_BASELINE) ||
        OWN(options, OPTION_COVERAGE_BUILD))
        return fail(
            "--merge, --baseline and --coverage-build come after the shards, not with --shard");
    FREED char *text = memory_string(OWN(options, OPTION_SHARD));
    char *slash = strchr(text, '/');
    if (!slash)
        return fail("--shard takes I/N, as in 1/4, not '%s'", text);
    *slash = '\0';
    return command_parse_number("the N of --shard", slash + 1, 1, LEDGER_SHARDS_MAX,
                                &triage->shards) &&
           command_parse_number("the I of --shard", text, 1, triage->shards, &triage->shard);
}

static bool find_paths(struct triage *triage) {
    LIST_EACH (path, &triage->options->paths) {
        char *absolute = realpath(*path, NULL);
        if (!absolute)
            return fail_errno("can't read %s", *path);
        LIST_ADD(&triage->paths, absolute);
    }
    return true;
}

static bool find_command(struct triage *triage) {
    struct campaign_file *campaign = &triage->campaign;
    if (triage->options->target.command)
        return true;
    string_list instances = {0};
    LIST_EACH (path, &triage->paths)
        afl_folder_find_instances(*path, &instances);
    bool is_found =
        campaign->command.count ||
        (instances.count
             ? afl_folder_command(instances.items[0], &campaign->command)
             : fail("no campaign or AFL++ folder says what to run; give the command after --"));
    strings_free(&instances);
    if (!is_found)
        return false;
    triage->options->target.command = campaign->command.items;
    FREED char *shown = quote_command(campaign->command.items);
    bool has_moved = campaign->directory && !files_are_same(".", campaign->directory) &&
                     chdir(campaign->directory) == 0;
    tell("running the folder's own command: %s%s%s", shown, has_moved ? ", in " : "",
         has_moved ? campaign->directory : "");
    if (strchr(campaign->command.items[0], '/') && !files_exists("%s", campaign->command.items[0]))
        tell("that program isn't found from here; change folder, or give the command after --");
    return true;
}

static int triage_or_merge(struct triage *triage) {
    struct options *options = triage->options;
    if (!parse_shard(triage) || !find_paths(triage))
        return STATUS_FAILED;
    const char *first = triage->paths.count ? triage->paths.items[0] : ".";
    bool is_alone = triage->paths.count == 1;
    if (OWN(options, OPTION_MERGE)) {
        bool is_ready = is_alone && !options->target.command && !OWN(options, OPTION_SUBJECT) &&
                                !OWN(options, OPTION_LABEL)
                            ? triage_start(triage, options->output ? options->output : first)
                            : fail("--merge takes one folder; the command, --subject and --label "
                                   "go with the shards");
        return is_ready ? triage_merge(triage) : STATUS_FAILED;
    }
    FREED char *campaign = campaign_file_find(first);
    bool is_campaign = is_alone && campaign && !strcmp(campaign, first);
    if ((campaign && !campaign_file_read(campaign, &triage->campaign)) ||
        !command_adopt_budget(options, first) ||
        !triage_start(triage, options->output ? options->output
                              : is_campaign   ? first
                                              : DEFAULT_FOLDER) ||
        !find_command(triage) || !batch_prepare(&options->target))
        return command_failure(options);
    return triage_run(triage);
}

static int run(struct options *options) {
    struct triage triage = {.options = options};
    int status = triage_or_merge(&triage);
    triage_free(&triage);
    return status;
}

const struct command command_triage = {
    "triage",
    "Group saved inputs into distinct failures",
    "PATH... [-- COMMAND...]\n--merge PATH",
    "Replays a campaign folder, an AFL++ output folder or loose files, and groups the findings by "
    "type and top five frames. Without COMMAND it runs the one that the folder names.\v"
    "Example:\n  fuzzbudget triage -o results afl-out/ -- ./parser @@\n\n"
    "Exits 1 if there is a failure.",
    SHAPE_PATHS_MAYBE_COMMAND,
    own_options,
    run,
};
