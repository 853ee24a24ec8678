// fuzzbudget triage: from saved inputs to a short list of defects.
#include <string.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "campaign/afl_folder.h"
#include "campaign/shards.h"
#include "campaign/triage.h"
#include "campaign/trust.h"
#include "commands/command.h"

#define DEFAULT_FOLDER "fuzzbudget-triage"

static struct {
    const char *output;
    struct triage_request request;
    const char *shard;
    bool merges;
} own;

static const struct own_option own_options[] = {
    {"output", 'o', "FOLDER",
     "Write there (default: the campaign's own folder, or else " DEFAULT_FOLDER ")",
     .text = &own.output},
    OPTION_JOBS(&own.request.jobs),
    OPTIONS_OF_TRIAGE(own.request),
    {"shard", 0, "I/N", "Do only the I-th of N parts, counting from 1", .text = &own.shard},
    {"merge", 0, NULL, "Merge the shards that were written to PATH", .is_on = &own.merges},
    {0},
};

static bool parse_shard(struct triage *triage) {
    const struct pipeline_request *gate = &own.request.pipeline;
    if (!own.shard)
        return true;
    if (own.merges || gate->baseline || gate->known || gate->write_known || gate->junit ||
        own.request.coverage_build)
        return fail("--merge, --baseline and --coverage-build come after the shards, not with "
                    "--shard; so do --known, --write-known and --junit");
    FREED char *text = memory_string(own.shard);
    char *slash = strchr(text, '/');
    if (!slash)
        return fail("--shard takes I/N, as in 1/4, not '%s'", text);
    *slash = '\0';
    return command_parse_number("the N of --shard", slash + 1, 1, SHARDS_MAX,
                                &triage->shard.count) &&
           command_parse_number("the I of --shard", text, 1, triage->shard.count,
                                &triage->shard.index);
}

static bool find_paths(struct triage *triage, const string_list *paths) {
    LIST_EACH (path, paths) {
        char *absolute = realpath(*path, NULL);
        if (!absolute)
            return fail_errno("can't read %s", *path);
        LIST_ADD(&triage->paths, absolute);
    }
    return true;
}

static bool find_command(struct triage *triage) {
    struct campaign_file *campaign = &triage->campaign;
    if (triage->target->command)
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
    if (!is_found || !trust_check(campaign))
        return false;
    triage->target->command = campaign->command.items;
    FREED char *shown = quote_command(campaign->command.items);
    bool has_moved = campaign->directory && !files_are_same(".", campaign->directory) &&
                     chdir(campaign->directory) == 0;
    tell("running the folder's own command: %s%s%s", shown, has_moved ? ", in " : "",
         has_moved ? campaign->directory : "");
    if (strchr(campaign->command.items[0], '/') && !files_exists("%s", campaign->command.items[0]))
        tell("that program isn't found from here; change folder, or give the command after --");
    return true;
}

static int triage_or_merge(struct options *options, struct triage *triage) {
    if (!parse_shard(triage) || !find_paths(triage, &options->paths))
        return STATUS_FAILED;
    const char *first = triage->paths.count ? triage->paths.items[0] : ".";
    bool is_alone = triage->paths.count == 1;
    if (own.merges) {
        bool is_ready =
            is_alone && !options->target.command && !own.request.subject && !own.request.label
                ? triage_start(triage, own.output ? own.output : first)
                : fail("--merge takes one folder; the command, --subject and --label "
                       "go with the shards");
        cleanup_start();
        return is_ready && triage_spares_campaign(triage) ? (int)triage_merge(triage)
                                                          : STATUS_FAILED;
    }
    FREED char *campaign = campaign_file_find(first);
    bool is_campaign = is_alone && campaign && !strcmp(campaign, first);
    if ((campaign && !campaign_file_read(campaign, &triage->campaign)) ||
        !command_adopt_budget(options, first) ||
        !triage_start(triage, own.output    ? own.output
                              : is_campaign ? first
                                            : DEFAULT_FOLDER) ||
        !triage_spares_campaign(triage) || !find_command(triage) ||
        !batch_prepare(&options->target))
        return command_failure(options);
    return (int)triage_run(triage);
}

static int run(struct options *options) {
    struct triage triage = {.target = &options->target, .request = own.request};
    int status = triage_or_merge(options, &triage);
    triage_free(&triage);
    return status;
}

const struct command command_triage = {
    "triage",
    "Group saved inputs into defects",
    "PATH... [-- COMMAND...]\n--merge PATH",
    "Replays a campaign folder, an AFL++ output folder or loose files, and groups the findings by "
    "their cause. Without COMMAND it runs the one that the folder names, if you have fuzzed that "
    "here or confirm it.\v"
    "Example:\n  fuzzbudget triage -o results afl-out/ -- ./parser @@\n\n"
    "Exits 1 if there is a defect that isn't known.",
    SHAPE_PATHS_MAYBE_COMMAND,
    own_options,
    run,
};
