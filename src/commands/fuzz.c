// fuzzbudget fuzz: from a program and seeds to a triaged campaign, by every search there is.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/process.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "campaign/companion.h"
#include "campaign/fuzzer.h"
#include "campaign/seeds.h"
#include "campaign/triage.h"
#include "campaign/trust.h"
#include "commands/command.h"
#include "core/budget.h"
#include "core/units.h"
#include "run/corpus.h"

#define GROW_PERCENT_DEFAULT 20
#define GRACE_NS (6 * UNITS_SECOND) // for a pattern that is being confirmed when the time is up

static struct {
    const char *seeds;
    const char *output;
    uint64_t duration_ns;
    string_list afl_arguments;
    bool has_no_hints;
    unsigned grow_percent;
    bool has_no_grow;
    struct triage_request request;
} own = {.duration_ns = BUDGET_NONE, .grow_percent = UINT_MAX};

static const struct own_option own_options[] = {
    {"seeds", 'i', "PATH", "The inputs to start from; not needed to resume", .text = &own.seeds},
    {"output", 'o', "FOLDER", "The campaign's folder; one that exists is resumed",
     .text = &own.output},
    {"duration", 0, "TIME", "As in 90s, 10m or P2DT3H4M (default: until Ctrl-C)",
     .duration_ns = &own.duration_ns},
    {"jobs", 'j', "N", "Run a main and N - 1 secondary instances (default: 1)",
     .number = &own.request.jobs, .least = 1, .most = BATCH_JOBS_MAX},
    {"afl-arg", 0, "ARG", "Pass one word on to afl-fuzz, as in --afl-arg=-xjson.dict",
     .list = &own.afl_arguments},
    {"no-hints", 0, NULL, "Don't look for size fields, by probing the seeds or with our mutator",
     .is_on = &own.has_no_hints},
    {"grow", 0, "PERCENT",
     "Grow inputs for this share of the fuzzer's time (default: all while that finds things, then "
     "20)",
     .number = &own.grow_percent, .most = 100},
    {"no-grow", 0, NULL, "Don't grow them", .is_on = &own.has_no_grow},
    OPTIONS_OF_TRIAGE(own.request),
    {0},
};

// The lock lasts until this process ends.
static bool lock_folder(const char *folder) {
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           fail("another campaign is running in %s", folder);
}

static bool open_campaign(struct options *options, struct triage *triage) {
    struct campaign_file *campaign = &triage->campaign;
    const char *folder = own.output;
    static const char *const written[] = {
        "campaign",      "campaign.json",     CAMPAIGN_BUDGET_NAME, "logs",
        "failing-seeds", CORPUS_GROWN_FOLDER, CORPUS_PROBED_FOLDER};
    for (size_t i = 0; i < COUNT_OF(written); i++)
        if (!folder_has_no_way_out(folder, written[i]))
            return false;
    if (campaign_file_exists(folder)) {
        if (!campaign_file_read(folder, campaign) || !command_adopt_budget(options, folder))
            return false;
        FREED char *earlier = quote_command(campaign->command.items);
        FREED char *now = quote_command(options->target.command);
        inform("resuming the campaign in %s%s%s", folder,
               strcmp(earlier, now) ? ", which was of another command: " : "",
               strcmp(earlier, now) ? earlier : "");
    } else if (!own.seeds) {
        return fail("a new campaign needs seeds; name them with -i");
    } else if (files_exists("%s/failures.json", folder) || files_exists("%s/campaign", folder)) {
        return fail("%s holds results that aren't a campaign of ours; name another folder", folder);
    }
    strings_free(&campaign->command);
    free(campaign->directory);
    campaign->command = environment_copy(options->target.command);
    campaign->directory = getcwd(NULL, 0);
    trust_note(campaign);
    if (!triage_start(triage, folder))
        return false;
    LIST_ADD(&triage->paths, memory_string(triage->folder));
    return lock_folder(folder);
}

// QEMU, FRIDA, Unicorn and CoreSight bring their own coverage and fork server.
static bool has_binary_only_mode(const string_list *arguments) {
    LIST_EACH (word, arguments)
        if (strlen(*word) == 2 && **word == '-' && strchr("QOUA", (*word)[1]))
            return true;
    return false;
}

static void choose_mode(struct fuzzer *fuzzer) {
    const struct target *target = fuzzer->target;
    const struct budget *budget = &target->budget;
    bool is_given = budget->given[SETTING_INDEX_fork_server];
    if (fuzzer->engine != &afl_engine || target_is_instrumented(target) ||
        (!is_given && (has_binary_only_mode(fuzzer->arguments) ||
                       environment_value(&target->environment, "AFL_SKIP_BIN_CHECK"))))
        return;
    fuzzer->mode = is_given && !budget->settings.fork_server ? FUZZER_BLIND : FUZZER_STOCK;
    inform("%s has no AFL++ instrumentation, so it is fuzzed without coverage%s", target->path,
           fuzzer->mode == FUZZER_STOCK ? " of its code; allocation sites take its place" : "");
}

// Sets `engine`, and says why if there is none.
static bool choose_engine(struct fuzzer *fuzzer) {
    const struct target *target = fuzzer->target;
    FREED char *afl = process_find("afl-fuzz");
    const char *lack = target->guard == &tracer_guard ? "a fuzzer can't run under --trace"
                       : target->guard != &harness_guard && !afl
                           ? "afl-fuzz isn't on the PATH (Debian's package is afl++)"
                           : NULL;
    fuzzer->engine = lack                              ? NULL
                     : target->guard == &harness_guard ? &libfuzzer_engine
                                                       : &afl_engine;
    if (lack &&
        (own.afl_arguments.count || (own.has_no_hints && (own.has_no_grow || !own.grow_percent))))
        return fail("the flags ask for the fuzzer, but %s", lack);
    if (lack)
        tell("the fuzzer is left out, because %s; only probe and grow will search", lack);
    return fuzzer->engine != &libfuzzer_engine || !own.afl_arguments.count ||
           fail("%s is fuzzed by its own libFuzzer, so it takes no --afl-arg; put libFuzzer's "
                "flags, such as -dict=FILE, after its name",
                target->path);
}

struct hunt {
    struct companion companion;
    uint64_t ended_ns;
};

static bool is_searching(void *context) {
    return companion_is_searching(&((struct hunt *)context)->companion);
}

static void end_hunt(void *context) {
    struct hunt *hunt = context;
    hunt->ended_ns = machine_now_ns();
    companion_stop(&hunt->companion);
}

// What the fuzzer has left running is killed only after the searches have finished, because killing
// all descendants would hit their runs too.
static bool hunt(struct triage *triage, struct fuzzer *fuzzer, struct fuzzer_log *log,
                 bool *has_begun, string_list *doubts) {
    bool is_default = own.grow_percent == UINT_MAX;
    struct hunt hunt = {
        .companion = {.fuzzer = fuzzer,
                      .percent =
                          is_default || !own.grow_percent ? GROW_PERCENT_DEFAULT : own.grow_percent,
                      .is_eager = is_default,
                      .grows = own.grow_percent && !own.has_no_grow,
                      .probes = !own.has_no_hints && own.seeds && seeds_exist(fuzzer)}};
    uint64_t started_ns = machine_now_ns();
    fuzzer->at_end = end_hunt;
    fuzzer->is_searching = is_searching;
    fuzzer->context = &hunt;
    companion_start(&hunt.companion);
    triage->lookout->earlier_ms = fuzzer->earlier_ms;
    lookout_start(triage->lookout);
    bool is_well = fuzzer_run(fuzzer, log, has_begun);
    companion_finish(&hunt.companion, hunt.ended_ns + GRACE_NS, doubts);
    lookout_stop(triage->lookout);
    if (fuzzer->engine)
        cleanup_kill_descendants();
    triage->campaign.duration_ms += (hunt.ended_ns - started_ns) / UNITS_MS;
    return is_well;
}

// A resumed campaign's files are rewritten only once the fuzzer has really begun, so that a
// mistyped command or budget doesn't replace the good ones.
static bool fuzz(struct triage *triage, struct fuzzer *fuzzer, struct fuzzer_log *log,
                 const struct budget *stored, bool *is_worth_triage) {
    struct campaign_file *campaign = &triage->campaign;
    const char *preload = getenv("AFL_PRELOAD");
    if (preload && *preload) // afl-fuzz would give it to the target in place of LD_PRELOAD
        setenv("LD_PRELOAD", preload, 1);
    size_t usable = 0;
    if (!batch_prepare(triage->target) || !choose_engine(fuzzer))
        return false;
    triage->engine = fuzzer->engine;
    if (!seeds_sort(triage, own.seeds, fuzzer, &usable) ||
        (!campaign->duration_ms && !campaign_file_write(triage->folder, campaign, stored)))
        return false;
    if (!usable && fuzzer->engine != &libfuzzer_engine) {
        triage->failure = "nothing is fuzzed, because every seed is a finding or empty";
        if (!files_is_folder("%s/failing-seeds", triage->folder))
            fail("%s", triage->failure);
        return *is_worth_triage = files_is_folder("%s/failing-seeds", triage->folder);
    }
    choose_mode(fuzzer);
    fuzzer->earlier_ms = campaign->duration_ms;
    if (!fuzzer->engine && own.seeds && !seeds_keep_as_queue(fuzzer))
        return false;
    strings_free(&campaign->warnings);
    bool is_well = hunt(triage, fuzzer, log, is_worth_triage, &campaign->warnings);
    if (campaign->warnings.count)
        triage->failure = memory_intern(campaign->warnings.items[0]);
    triage->log = log;
    triage->crashes_since_ms = fuzzer->mode == FUZZER_BLIND || fuzzer->engine == &libfuzzer_engine
                                   ? fuzzer->earlier_ms
                                   : 0;
    LIST_EACH (gap, &log->gaps)
        LIST_ADD(&campaign->warnings, memory_string(*gap));
    if (log->gaps.count && !fuzzer->target->allows_unguarded)
        is_well = fail("the campaign was stopped, because %s isn't guarded; --allow-unguarded "
                       "goes on with what can be",
                       fuzzer->target->path);
    return *is_worth_triage && campaign_file_write(triage->folder, campaign, stored) && is_well;
}

static bool check_usage(const struct options *options) {
    const struct settings *settings = &options->target.budget.settings;
    if (!own.output)
        return fail("name the campaign's folder with -o");
    if (settings->action == SETTINGS_LOG || settings->input || settings->input_size != BUDGET_NONE)
        return fail("fuzz can't take --action log, --input or --input-size: the fuzzer must see "
                    "crashes, and gives the input itself");
    if (settings->log && files_exists("%s", settings->log) &&
        !files_size(settings->log, &(uint64_t){0}))
        return fail("fuzz reads the library's warnings back from --log, so that must be a regular "
                    "file, not '%s'",
                    settings->log);
    LIST_EACH (word, &own.afl_arguments)
        if (text_after(*word, "-f"))
            return fail(
                "findings couldn't be replayed with afl-fuzz -f; use @@, and -e for an extension");
    return true;
}

// Replaces AFL_INPUT_PLACEHOLDER's word in the command by @@, because the campaign's files and
// every other command know only @@.
static bool adopt_placeholder(char **command) {
    const char *placeholder = getenv("AFL_INPUT_PLACEHOLDER");
    bool is_used = false;
    bool has_usual = false;
    for (char **word = command + 1; placeholder && *placeholder && *word; word++) {
        FREED char *without = quote_replace(*word, placeholder, "");
        has_usual |= strstr(without, "@@") != NULL;
        is_used |= strcmp(without, *word) != 0;
        FREED char *replaced = quote_replace(*word, placeholder, "@@");
        *word = (char *)memory_intern(replaced);
    }
    return !is_used || !has_usual ||
           fail("the command has both AFL_INPUT_PLACEHOLDER's %s and @@, which stands for the "
                "input here; put the argument with @@ into a wrapper script",
                placeholder);
}

static int run(struct options *options) {
    struct lookout lookout = {.target = &options->target};
    struct triage triage = {
        .target = &options->target, .request = own.request, .lookout = &lookout};
    struct fuzzer_log log = {0};
    struct fuzzer fuzzer = {.target = &options->target,
                            .arguments = &own.afl_arguments,
                            .jobs = own.request.jobs ? own.request.jobs : 1,
                            .has_hints = !own.has_no_hints,
                            .duration_ns = own.duration_ns};
    interrupt_catch();
    bool has_fuzzed = check_usage(options) && adopt_placeholder(options->target.command) &&
                      open_campaign(options, &triage);
    fuzzer.folder = lookout.folder = triage.folder;
    struct budget stored = options->target.budget;
    bool is_worth_triage = false;
    has_fuzzed = has_fuzzed && fuzz(&triage, &fuzzer, &log, &stored, &is_worth_triage);
    // Ctrl-C is how a campaign ends. A second one stops the triage.
    if (is_worth_triage && interrupt_signal() != SIGQUIT)
        interrupt_forget();
    if (!has_fuzzed)
        triage.failure = fail_last_message();
    size_t warning_count = triage.campaign.warnings.count;
    // A gap that only a fuzzed input shows must not cost the campaign its report.
    options->target.allows_unguarded = true;
    int status = is_worth_triage && !interrupt_signal() ? (int)triage_run(&triage) : STATUS_FAILED;
    if (triage.campaign.warnings.count > warning_count &&
        !campaign_file_write(triage.folder, &triage.campaign, &stored))
        status = STATUS_FAILED;
    triage_free(&triage);
    lookout_free(&lookout);
    fuzzer_log_free(&log);
    free(fuzzer.seeds);
    return has_fuzzed ? status : command_failure(options);
}

const struct command command_fuzz = {
    "fuzz",
    "Hunt with probe, grow and a fuzzer together, and triage what they find",
    "-i SEEDS -o FOLDER -- COMMAND...",
    "Checks the target and the seeds, runs afl-fuzz beside probe and grow, and then triages, also "
    "after Ctrl-C. Under --trace, or without afl-fuzz, the other two run alone. AFL_ "
    "variables are passed on. A libFuzzer binary is fuzzed by its own libFuzzer, with the flags "
    "that COMMAND has.\v"
    "Example:\n  fuzzbudget fuzz -i seeds -o out --duration 10m -- ./parser @@\n\n"
    "Exits 1 if there is a defect that isn't known.",
    SHAPE_OPTIONS_AND_COMMAND,
    own_options,
    run,
};
