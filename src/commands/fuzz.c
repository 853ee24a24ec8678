// fuzzbudget fuzz: from a harness and seeds to a triaged campaign.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "basics/fail.h"
#include "basics/files.h"
#include "basics/hash.h"
#include "basics/process.h"
#include "basics/quote.h"
#include "commands/triage_work.h"
#include "core/budget.h"
#include "core/units.h"
#include "reports/finding.h"
#include "targets/afl_folder.h"
#include "targets/corpus.h"
#include "targets/fuzzer.h"

enum { OPTION_SEEDS = OPTION_OWN, OPTION_DURATION = OPTION_TRIAGE_END, OPTION_NO_HINTS };

static const struct argp_option own_options[] = {
    {"seeds", 'i', "PATH", 0, "The inputs to start from; not needed to resume", 0},
    {"output", 'o', "FOLDER", 0, "The campaign's folder; one that exists is resumed", 0},
    {"duration", OPTION_DURATION, "TIME", 0, "As in 90s, 10m or P2DT3H4M (default: until Ctrl-C)",
     0},
    {"jobs", 'j', "N", 0, "Run a main and N - 1 secondary instances (default: 1)", 0},
    {"afl-arg", OPTION_REPEATED, "ARG", 0,
     "Pass one word on to afl-fuzz, as in --afl-arg=-xjson.dict", 0},
    {"no-hints", OPTION_NO_HINTS, NULL, 0,
     "Don't load the mutator that finds and pushes size fields", 0},
    TRIAGE_OPTIONS,
    {0},
};

// The lock lasts until this process ends.
static bool lock_folder(const char *folder) {
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           fail("another campaign is running in %s", folder);
}

static bool open_campaign(struct triage *triage) {
    struct options *options = triage->options;
    struct campaign_file *campaign = &triage->campaign;
    const char *folder = options->output;
    if (campaign_file_exists(folder)) {
        if (!campaign_file_read(folder, campaign) || !command_adopt_budget(options, folder))
            return false;
        FREED char *earlier = quote_command(campaign->command.items);
        FREED char *now = quote_command(options->target.command);
        tell("resuming the campaign in %s%s%s", folder,
             strcmp(earlier, now) ? ", which was of another command: " : "",
             strcmp(earlier, now) ? earlier : "");
    } else if (!OWN(options, OPTION_SEEDS)) {
        return fail("a new campaign needs seeds; name them with -i");
    } else if (files_exists("%s/failures.json", folder) || files_exists("%s/campaign", folder)) {
        return fail("%s holds results that aren't a campaign of ours; name another folder", folder);
    }
    strings_free(&campaign->command);
    free(campaign->directory);
    campaign->command = environment_copy(options->target.command);
    campaign->directory = getcwd(NULL, 0);
    if (!triage_start(triage, folder))
        return false;
    LIST_ADD(&triage->paths, memory_string(triage->folder));
    return lock_folder(folder);
}

// Named by its content too, so that another seed of the same name never takes its place.
static bool keep_seed(const char *seed, const char *folder) {
    size_t size;
    FREED char *data = files_read(seed, (size_t)1 << 30, &size);
    FREED char *path =
        data ? memory_format("%s/%08" PRIx32 "-%.150s", folder,
                             (uint32_t)hash_bytes(HASH_START, data, size), files_base_name(seed))
             : NULL;
    return data && files_make_folder(folder) && files_write(path, data, size);
}

// Copies the good seeds to the fuzzer's folder, and the others to the campaign's findings.
static bool sort_seeds(const struct triage *triage, struct fuzzer *fuzzer, size_t *usable) {
    struct options *options = triage->options;
    const char *given = OWN(options, OPTION_SEEDS);
    FREED char *failing = memory_format("%s/failing-seeds", triage->folder);
    result_list seeds = {0};
    struct batch batch = command_batch(options);
    bool is_resumed = !given || !strcmp(given, "-");
    FREED char *source = is_resumed ? NULL : realpath(given, NULL);
    FREED char *inside = memory_format("%s/", triage->folder);
    bool is_well = corpus_add(&seeds, is_resumed ? triage->folder : source ? source : given);
    if (!is_resumed && files_is_folder("%s/campaign/default/queue", triage->folder))
        tell("afl-fuzz goes on from its queue, so the seeds are only checked");
    // Without seeds the queue takes their place. The campaign's own findings are kept already.
    size_t kept = 0;
    LIST_EACH (seed, &seeds)
        if (text_after(seed->path, inside) && afl_folder_is_finding(seed->path))
            free(seed->path);
        else
            seeds.items[kept++] = *seed;
    seeds.count = kept;
    is_well = is_well && batch_run(&batch, &seeds);
    for (struct result *seed = seeds.items; is_well && seed < seeds.items + seeds.count; seed++) {
        const struct outcome *outcome = &seed->outcome;
        bool is_good = outcome->verdict == VERDICT_OK;
        if (!is_good && text_after(seed->path, inside))
            continue;
        FREED char *headline = finding_headline(outcome, &options->target.budget.settings);
        if (!is_good)
            tell("the seed %s is kept as a finding: %s", seed->path, headline);
        else
            fuzzer->slowest_seed_ns =
                budget_max(fuzzer->slowest_seed_ns, outcome->used[RECORD_TIME]);
        *usable += is_good && outcome->size;
        is_well = keep_seed(seed->path, is_good ? fuzzer->seeds : failing);
    }
    outcome_free_results(&seeds);
    return is_well;
}

static void choose_mode(struct fuzzer *fuzzer) {
    const struct target *target = fuzzer->target;
    const struct budget *budget = &target->budget;
    bool is_given = budget->given[SETTING_INDEX_fork_server];
    if (target_is_instrumented(target) ||
        (!is_given && environment_value(&target->environment, "AFL_SKIP_BIN_CHECK")))
        return;
    fuzzer->mode = is_given && !budget->settings.fork_server ? FUZZER_BLIND : FUZZER_STOCK;
    tell("%s has no AFL++ instrumentation, so it is fuzzed without coverage%s", target->path,
         fuzzer->mode == FUZZER_STOCK ? " of its code; allocation sites take its place" : "");
}

// A resumed campaign's command and budget are replaced only by ones that have worked.
static bool fuzz(struct triage *triage, struct fuzzer *fuzzer, bool *is_worth_triage) {
    struct campaign_file *campaign = &triage->campaign;
    struct budget stored = triage->options->target.budget;
    const char *preload = getenv("AFL_PRELOAD");
    if (preload && *preload) // afl-fuzz would give it to the target in place of LD_PRELOAD
        setenv("LD_PRELOAD", preload, 1);
    size_t usable = 0;
    if (!batch_prepare(&triage->options->target) || !sort_seeds(triage, fuzzer, &usable) ||
        (!campaign->duration_ms && !campaign_file_write(triage->folder, campaign, &stored)))
        return false;
    if (!usable) {
        tell("nothing is fuzzed, because every seed is a finding or empty");
        return *is_worth_triage = files_is_folder("%s/failing-seeds", triage->folder);
    }
    choose_mode(fuzzer);
    fuzzer->earlier_ms = campaign->duration_ms;
    uint64_t started_ns = process_now_ns();
    bool is_well = fuzzer_run(fuzzer, is_worth_triage);
    campaign->duration_ms += (process_now_ns() - started_ns) / UNITS_MS;
    return *is_worth_triage && campaign_file_write(triage->folder, campaign, &stored) && is_well;
}

static bool check_usage(const struct options *options) {
    const struct settings *settings = &options->target.budget.settings;
    if (!options->output)
        return fail("name the campaign's folder with -o");
    if (settings->action == SETTINGS_LOG || settings->input || settings->input_size != BUDGET_NONE)
        return fail("fuzz can't take --action log, --input or --input-size: AFL++ must see "
                    "crashes, and gives the input itself");
    LIST_EACH (word, &options->repeated)
        if (text_after(*word, "-f"))
            return fail(
                "findings couldn't be replayed with afl-fuzz -f; use @@, and -e for an extension");
    return true;
}

static int run(struct options *options) {
    struct triage triage = {.options = options};
    FREED char *seeds = NULL;
    struct fuzzer fuzzer = {.target = &options->target,
                            .arguments = &options->repeated,
                            .jobs = options->jobs ? options->jobs : 1,
                            .has_hints = !OWN(options, OPTION_NO_HINTS),
                            .duration_ns = BUDGET_NONE};
    process_catch_interrupts();
    bool has_fuzzed = check_usage(options) &&
                      command_parse_duration(OWN(options, OPTION_DURATION), &fuzzer.duration_ns) &&
                      open_campaign(&triage) && (seeds = files_temporary_folder());
    fuzzer.seeds = seeds;
    fuzzer.folder = triage.folder;
    bool is_worth_triage = false;
    has_fuzzed = has_fuzzed && fuzz(&triage, &fuzzer, &is_worth_triage);
    if (seeds)
        files_remove_tree(seeds);
    // Ctrl-C is how a campaign ends. A second one stops the triage.
    if (is_worth_triage)
        process_forget_interruption();
    int status = is_worth_triage ? triage_run(&triage) : STATUS_FAILED;
    triage_free(&triage);
    return has_fuzzed ? status : command_failure(options);
}

const struct command command_fuzz = {
    "fuzz",
    "Run afl-fuzz under the budget, and triage what it finds",
    "-i SEEDS -o FOLDER -- COMMAND...",
    "Checks the target and the seeds, runs afl-fuzz, and then triages, also after Ctrl-C. AFL_ "
    "variables are passed on.\v"
    "Example:\n  fuzzbudget fuzz -i seeds -o out --duration 10m -- ./parser @@\n\n"
    "Exits 1 if there is a failure.",
    SHAPE_OPTIONS_AND_COMMAND,
    own_options,
    run,
};
