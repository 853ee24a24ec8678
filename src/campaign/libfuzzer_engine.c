// Runs a libFuzzer binary as a campaign's fuzzer. It ends at each finding, and is started again.
#include <inttypes.h>
#include <string.h>

#include "base/fail.h"
#include "base/machine.h"
#include "campaign/engine.h"
#include "campaign/libfuzzer_folder.h"
#include "core/budget.h"
#include "run/libfuzzer.h"

// A false start is a finding that comes before libFuzzer has run its corpus, and that removing an
// entry from the queue can't cure. After this many in a row, it isn't started again.
#define FALSE_STARTS_MAX 3

struct progress {
    struct libfuzzer_log log; // of its present process
    uint64_t executions;      // by its earlier ones
    unsigned false_starts;
};

static struct {
    const struct fuzzer *fuzzer;
    struct libfuzzer_folder folder;
    struct progress *instances;
    uint64_t started_ns;
    uint64_t starts;
} campaign;

// What the user has given for a flag, or `otherwise`. To libFuzzer a negative number is no limit.
static uint64_t users_number(const char *flag, uint64_t otherwise) {
    const char *value = libfuzzer_flag(campaign.fuzzer->target->command, flag);
    return value && *value != '-' ? strtoull(value, NULL, 10) : otherwise;
}

static void set_number(string_list *words, const char *flag, uint64_t number) {
    FREED char *value = memory_format("%" PRIu64, budget_min(number, INT32_MAX));
    libfuzzer_set_flag(words, flag, value);
}

// -runs here, and -max_total_time below, hold for all of an instance's processes together, so each
// start gets what is left of them.
static uint64_t executions_left(const struct progress *progress) {
    uint64_t runs = users_number("runs", BUDGET_NONE);
    return runs == BUDGET_NONE ? runs : budget_subtract(runs, progress->executions);
}

// Without the user's limit it is a little more than the campaign has left, in case we are killed.
static uint64_t seconds_left(void) {
    uint64_t given = users_number("max_total_time", 0);
    return budget_subtract(given ? given : campaign.fuzzer->duration_ns / UNITS_SECOND + 10,
                           (machine_now_ns() - campaign.started_ns) / UNITS_SECOND);
}

static char *open_campaign(const struct fuzzer *fuzzer, string_list *environment) {
    campaign.fuzzer = fuzzer;
    campaign.instances = memory_zeroed(fuzzer->jobs, sizeof *campaign.instances);
    campaign.started_ns = machine_now_ns();
    target_add_sanitizer_options(environment, fuzzer->target, FUZZER_INPUT_MAX, true);
    if (!libfuzzer_folder_open(&campaign.folder, fuzzer->folder, fuzzer->seeds, fuzzer->earlier_ms))
        return NULL;
    for (unsigned i = 0; i < fuzzer->jobs; i++) // what a run that was killed has left
        libfuzzer_folder_collect(&campaign.folder, i, &campaign.instances[i].log, 0);
    return memory_string(fuzzer->target->path);
}

static string_list make_words(const struct fuzzer *fuzzer, const struct fuzzer_instance *instance) {
    struct progress *progress = &campaign.instances[instance->index];
    progress->log = (struct libfuzzer_log){0};
    string_list words = {0};
    for (char **word = fuzzer->target->command; *word; word++)
        if (!strstr(*word, "@@"))
            LIST_ADD(&words, memory_string(*word));
    // With one seed, every start would take the same way to the same finding.
    if (users_number("seed", 0))
        set_number(&words, "seed", (users_number("seed", 0) + campaign.starts++) % INT32_MAX);
    if (executions_left(progress) != BUDGET_NONE)
        set_number(&words, "runs", executions_left(progress));
    set_number(&words, "max_total_time", budget_max(seconds_left(), 1));
    // The budget must fire before libFuzzer's own timeout, which is of wall time.
    uint64_t allowed_ns =
        resource_allowed(&fuzzer->target->budget.settings, RESOURCE_TIME, FUZZER_INPUT_MAX);
    if (allowed_ns != BUDGET_NONE)
        set_number(&words, "timeout", users_number("timeout", allowed_ns / UNITS_SECOND * 2 + 3));
    libfuzzer_default_flag(&words, "detect_leaks", "0");
    libfuzzer_default_flag(&words, "close_fd_mask", "3"); // the harness's own output
    FREED char *inbox = libfuzzer_folder_inbox(&campaign.folder, instance->index);
    FREED char *queue = memory_format("%s/queue", campaign.folder.path);
    libfuzzer_set_flag(&words, "artifact_prefix", inbox);
    libfuzzer_set_flag(&words, "exact_artifact_path", NULL);
    libfuzzer_set_flag(&words, "handle_abrt", NULL);
    libfuzzer_set_flag(&words, "verbosity", NULL);
    libfuzzer_set_flag(&words, "print_final_stats", "1");
    libfuzzer_add_word(&words, queue);
    return words;
}

static void look(const struct fuzzer_instance *instance) {
    struct libfuzzer_log *log = &campaign.instances[instance->index].log;
    libfuzzer_log_read(log, instance->log);
    libfuzzer_folder_note_edges(&campaign.folder, log->edges);
}

static enum fuzzer_ending conclude(const struct fuzzer_instance *instance, int status,
                                   bool *has_begun) {
    struct progress *progress = &campaign.instances[instance->index];
    look(instance);
    progress->executions += progress->log.executions;
    struct libfuzzer_finding finding = libfuzzer_folder_collect(
        &campaign.folder, instance->index, &progress->log, users_number("max_len", 0));
    *has_begun |= progress->log.has_run_corpus || finding.is_found || !status;
    if (!finding.is_found && (status || progress->log.has_final_stats))
        return status ? FUZZER_FAILED : FUZZER_DONE;
    if (!finding.is_found)
        tell_once("warning: the harness ended libFuzzer, as _exit(0) does, and that input isn't "
                  "saved; have it return");
    bool is_false_start = !progress->log.has_run_corpus && !finding.was_queued;
    progress->false_starts = is_false_start ? progress->false_starts + 1 : 0;
    if (progress->false_starts < FALSE_STARTS_MAX)
        return executions_left(progress) && seconds_left() ? FUZZER_AGAIN : FUZZER_DONE;
    tell_once("nothing more is fuzzed, because libFuzzer has a finding each time that it starts, "
              "as it does if the empty input is one");
    return FUZZER_DONE;
}

static void close_campaign(void) {
    uint64_t executions = 0;
    for (unsigned i = 0; i < campaign.fuzzer->jobs; i++)
        executions += campaign.instances[i].executions;
    libfuzzer_folder_close(&campaign.folder, executions);
    free(campaign.instances);
}

const struct fuzzer_engine libfuzzer_engine = {
    .name = "libFuzzer",
    .project = "libFuzzer",
    .crash_advice = "-fsanitize=fuzzer,address; an oom- file means a leak",
    .open = open_campaign,
    .words = make_words,
    .conclude = conclude,
    .look = look,
    .close = close_campaign,
};
