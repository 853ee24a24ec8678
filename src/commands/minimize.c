// fuzzbudget minimize: shrinks a finding, and keeps it the same failure.
// afl-tmin doesn't serve here: it takes any crash for the same one.
#include <math.h>

#include "analysis/cause.h"
#include "analysis/shrink.h"
#include "basics/fail.h"
#include "basics/files.h"
#include "basics/process.h"
#include "basics/quote.h"
#include "basics/terminal.h"
#include "commands/command.h"
#include "core/budget.h"
#include "core/units.h"
#include "reports/finding.h"
#include "targets/execute.h"
#include "targets/symbols.h"

#define INPUT_MAX (64 * BUDGET_MIB)
#define DEFAULT_DURATION_NS (300 * UNITS_SECOND)
// Time varies from run to run, so a result that only just broke its budget wouldn't replay.
#define TIME_MARGIN 2

enum { OPTION_FINDING = OPTION_OWN, OPTION_DURATION };

static const struct argp_option own_options[] = {
    {"finding", 'i', "FILE", 0, "The input to shrink; it is never changed", 0},
    {"output", 'o', "FILE", 0, "Where to write the smaller one", 0},
    {"duration", OPTION_DURATION, "TIME", 0,
     "Stop with the best so far after this long (default: 5m)", 0},
    {0},
};

struct search {
    struct target *target;
    char *copy; // has the original's name, in case the target goes by that
    const char *id;
    enum verdict verdict;
    double least_share;
    uint64_t started_ns;
    uint64_t duration_ns;
    size_t size;
    size_t runs;
    char *headline;
    bool is_cut_short;
    bool has_failed;
};

static void remember(struct search *search, const struct outcome *outcome) {
    free(search->headline);
    search->headline = finding_headline(outcome, &search->target->budget.settings);
    search->size = outcome->size;
}

static enum shrink_answer is_same_failure(void *context, const char *data, size_t size) {
    struct search *search = context;
    uint64_t elapsed_ns = process_now_ns() - search->started_ns;
    FREED char *label = memory_format("%zu bytes after %zu runs", search->size, search->runs++);
    progress_show(label, elapsed_ns, search->duration_ns);
    struct execution execution = {.input = search->copy,
                                  .overshoot = search->verdict == VERDICT_TIME ? TIME_MARGIN : 1};
    struct outcome outcome = {0};
    search->has_failed =
        !(files_write(search->copy, data, size) && execute(search->target, &execution, &outcome)) &&
        !process_interruption();
    search->is_cut_short = process_interruption() || elapsed_ns > search->duration_ns;
    bool is_same = outcome.verdict == search->verdict &&
                   outcome_share_of(&outcome, RECORD_TIME) >= search->least_share;
    if (is_same)
        symbols_resolve();
    is_same = is_same && cause_of(&outcome).id == search->id;
    enum shrink_answer answer = search->has_failed || search->is_cut_short ? SHRINK_STOP
                                : is_same                                  ? SHRINK_ACCEPTED
                                                                           : SHRINK_REJECTED;
    if (answer == SHRINK_ACCEPTED)
        remember(search, &outcome);
    outcome_free(&outcome);
    return answer;
}

static bool learn_failure(struct search *search, const char *name) {
    struct outcome outcome;
    if (!execute(search->target,
                 &(struct execution){.input = search->copy, .overshoot = TIME_MARGIN}, &outcome))
        return false;
    if (outcome.verdict == VERDICT_OK)
        return fail("%s is within the budget and doesn't crash, so there is nothing to keep", name);
    symbols_resolve();
    search->id = cause_of(&outcome).id;
    search->verdict = outcome.verdict;
    search->least_share = outcome.verdict == VERDICT_TIME
                              ? fmin(outcome_share_of(&outcome, RECORD_TIME), TIME_MARGIN) * 0.9
                              : 0;
    remember(search, &outcome);
    outcome_free(&outcome);
    return true;
}

static bool minimize(struct options *options, struct search *search, const char *input) {
    size_t size;
    FREED char *data = files_read(input, INPUT_MAX, &size);
    if (!data || !files_write(search->copy, data, size) || !learn_failure(search, input))
        return false;
    search->started_ns = process_now_ns();
    size_t smaller = shrink(data, size, is_same_failure, search);
    progress_clear();
    if (search->is_cut_short)
        tell("stopped early, with the smallest input so far");
    if (!files_write(options->output, data, smaller))
        return false;
    FREED char *path = quote_printable(options->output);
    fprintf(command_results_stream(options->output),
            "%s: %zu bytes, from %zu, in %zu run%s; still failure %s\n%s\n", path, smaller, size,
            search->runs, plural(search->runs), search->id, search->headline);
    return !search->has_failed;
}

static bool check_usage(const struct options *options, const char *input) {
    if (!input || !options->output)
        return fail("name the finding with -i, and the result with -o");
    if (files_are_same(input, options->output))
        return fail("%s is the original, which is never changed; name another file with -o",
                    options->output);
    return files_can_create(options->output);
}

static int run(struct options *options) {
    const char *input = OWN(options, OPTION_FINDING);
    struct search search = {.target = &options->target, .duration_ns = DEFAULT_DURATION_NS};
    FREED char *scratch = NULL;
    if (!check_usage(options, input) ||
        !command_parse_duration(OWN(options, OPTION_DURATION), &search.duration_ns) ||
        !command_adopt_budget(options, input) || !batch_prepare(&options->target) ||
        !(scratch = files_temporary_folder()))
        return command_failure(options);
    search.copy = memory_format("%s/%s", scratch, files_base_name(input));
    bool is_done = minimize(options, &search, input);
    files_remove_tree(scratch);
    free(search.copy);
    free(search.headline);
    return is_done ? STATUS_CLEAN : command_failure(options);
}

const struct command command_minimize = {
    "minimize",
    "Shrink a finding, and keep it the same failure",
    "-i FILE -o FILE -- COMMAND...",
    "Removes all it can from an input while it stays the same failure, under the smaller input's "
    "own allowance.\v"
    "Example:\n  fuzzbudget minimize -i crash.xz -o small.xz -- xz -t @@",
    SHAPE_OPTIONS_AND_COMMAND,
    own_options,
    run,
};
