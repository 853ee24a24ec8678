// fuzzbudget minimize: shrinks a finding, and keeps it the same defect.
// afl-tmin doesn't serve here: it takes any crash for the same one.
#include <math.h>

#include "analysis/shrink.h"
#include "basics/fail.h"
#include "basics/files.h"
#include "basics/interrupt.h"
#include "basics/machine.h"
#include "basics/quote.h"
#include "basics/terminal.h"
#include "commands/command.h"
#include "core/budget.h"
#include "core/units.h"
#include "defects/blame.h"
#include "defects/grouping.h"
#include "output/finding.h"
#include "running/execute.h"
#include "symbols/symbols.h"

#define INPUT_MAX (64 * BUDGET_MIB)
#define DEFAULT_DURATION_NS (300 * UNITS_SECOND)

static struct {
    const char *finding;
    const char *output;
    uint64_t duration_ns;
} own = {.duration_ns = DEFAULT_DURATION_NS};

static const struct own_option own_options[] = {
    {"finding", 'i', "FILE", "The input to shrink; it is never changed", .text = &own.finding},
    {"output", 'o', "FILE", "Where to write the smaller one", .text = &own.output},
    {"duration", 0, "TIME", "Stop with the best so far after this long (default: 5m)",
     .duration_ns = &own.duration_ns},
    {0},
};

struct search {
    struct target *target;
    const char *input;
    enum verdict verdict;
    struct signature *original;
    const char *id;     // of the smallest so far
    double least_share; // that will do without a margin: the original's, if it has none itself
    uint64_t started_ns;
    uint64_t duration_ns;
    size_t size;
    size_t runs;
    char *headline;
    bool is_cut_short;
    bool has_failed;
};

static void remember(struct search *search, const struct outcome *outcome, const char *id) {
    free(search->headline);
    search->headline = finding_headline_and_reach(outcome, &search->target->budget.settings);
    search->size = outcome->size;
    search->id = id;
}

static enum shrink_answer is_same_defect(void *context, const char *data, size_t size) {
    struct search *search = context;
    uint64_t elapsed_ns = machine_now_ns() - search->started_ns;
    FREED char *label = memory_format("%zu bytes after %zu runs", search->size, search->runs++);
    progress_show(label, elapsed_ns, search->duration_ns);
    struct execution execution = {
        .input = search->input, .content = {data, size}, .overshoot = OUTCOME_MARGIN_OVERSHOOT};
    struct outcome outcome = {0};
    search->has_failed = !execute(search->target, &execution, &outcome) && !interrupt_signal();
    search->is_cut_short = interrupt_signal() || elapsed_ns > search->duration_ns;
    bool is_same = outcome.verdict == search->verdict &&
                   (outcome_has_margin(&outcome) || outcome_share(&outcome) >= search->least_share);
    if (is_same)
        symbols_resolve();
    struct signature *signature = is_same ? blame_finding(&outcome) : NULL;
    is_same = is_same && grouping_is_same(search->original, signature);
    enum shrink_answer answer = search->has_failed || search->is_cut_short ? SHRINK_STOP
                                : is_same                                  ? SHRINK_ACCEPTED
                                                                           : SHRINK_REJECTED;
    if (answer == SHRINK_ACCEPTED)
        remember(search, &outcome, signature->id);
    signature_free(signature);
    outcome_free(&outcome);
    return answer;
}

static bool learn_defect(struct search *search, const char *data, size_t size) {
    struct outcome outcome;
    if (!execute(search->target,
                 &(struct execution){.input = search->input,
                                     .content = {data, size},
                                     .overshoot = OUTCOME_MARGIN_OVERSHOOT},
                 &outcome))
        return false;
    if (outcome.verdict == VERDICT_OK)
        return fail("%s is within the budget and doesn't crash, so there is nothing to keep",
                    search->input);
    symbols_resolve();
    search->verdict = outcome.verdict;
    search->original = blame_finding(&outcome);
    search->least_share = outcome_has_margin(&outcome) ? INFINITY : outcome_share(&outcome);
    if (!outcome_has_margin(&outcome))
        tell("%s is only just over its budget, so it may not be a finding elsewhere; the result "
             "will be no nearer to it",
             search->input);
    remember(search, &outcome, search->original->id);
    outcome_free(&outcome);
    return true;
}

static bool minimize(struct search *search, const char *input) {
    size_t size;
    FREED char *data = files_read(input, INPUT_MAX, &size);
    if (!data || !learn_defect(search, data, size))
        return false;
    search->started_ns = machine_now_ns();
    size_t smaller = shrink(data, size, is_same_defect, search);
    progress_clear();
    if (search->is_cut_short)
        tell("stopped early, with the smallest input so far");
    if (!files_write(own.output, data, smaller))
        return false;
    FREED char *path = quote_printable(own.output);
    fprintf(command_results_stream(own.output),
            "%s: %zu byte%s, from %zu, in %zu run%s; still failure %s\n%s\n", path, smaller,
            plural(smaller), size, search->runs, plural(search->runs), search->id,
            search->headline);
    return !search->has_failed;
}

static bool check_usage(const char *input) {
    if (!input || !own.output)
        return fail("name the finding with -i, and the result with -o");
    if (files_are_same(input, own.output))
        return fail("%s is the original, which is never changed; name another file with -o",
                    own.output);
    return files_can_create(own.output);
}

static int run(struct options *options) {
    const char *input = own.finding;
    struct search search = {
        .target = &options->target, .input = input, .duration_ns = own.duration_ns};
    if (!check_usage(input) || !command_adopt_budget(options, input) ||
        !batch_prepare(&options->target))
        return command_failure(options);
    bool is_done = minimize(&search, input);
    free(search.headline);
    signature_free(search.original);
    return is_done ? STATUS_CLEAN : command_failure(options);
}

const struct command command_minimize = {
    "minimize",
    "Shrink a finding, and keep it the same defect",
    "-i FILE -o FILE -- COMMAND...",
    "Removes all it can from an input while it stays the same defect, under the smaller input's "
    "own allowance.\v"
    "Example:\n  fuzzbudget minimize -i crash.xz -o small.xz -- xz -t @@",
    SHAPE_OPTIONS_AND_COMMAND,
    own_options,
    run,
};
