// fuzzbudget minimize: shrinks a finding, and keeps it the same defect.
// afl-tmin doesn't serve here: it takes any crash for the same one.
#include <math.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/quote.h"
#include "base/shrink.h"
#include "base/terminal.h"
#include "commands/command.h"
#include "core/budget.h"
#include "core/units.h"
#include "defects/finding.h"
#include "run/screen.h"

#define INPUT_MAX (64 * BUDGET_MIB)
#define DEFAULT_DURATION_NS (300 * UNITS_SECOND)

static struct {
    const char *finding;
    const char *output;
    uint64_t duration_ns;
} own = {.duration_ns = DEFAULT_DURATION_NS};

static const struct own_option own_options[] = {
    {"finding", 'i', "FILE", "The input to shrink; it is never changed", .text = &own.finding},
    {"output", 'o', "FILE", "Where to write the smaller one", .output = &own.output},
    {"duration", 0, "TIME", "Stop with the best so far after this long (default: 5m)",
     .duration_ns = &own.duration_ns},
    {0},
};

struct shrinking {
    struct target *target;
    struct screen screen;
    const char *input;
    enum verdict verdict;
    const char *id;     // of the defect
    double least_share; // that will do without a margin: the original's, if it has none itself
    uint64_t started_ns;
    uint64_t duration_ns;
    size_t size;
    size_t runs;
    char *headline;
    bool is_cut_short;
    bool has_failed;
};

static void remember(struct shrinking *shrinking, const struct outcome *outcome) {
    free(shrinking->headline);
    shrinking->headline = outcome_headline_and_reach(outcome, &shrinking->target->budget.settings);
    shrinking->size = outcome->size;
}

static const char *defect_id_of(const struct shrinking *shrinking, const struct outcome *outcome) {
    struct finding *finding = finding_of(outcome, &shrinking->target->budget.settings);
    const char *id = finding->id;
    finding_free(finding);
    return id;
}

static enum shrink_answer is_same_defect(void *context, const char *data, size_t size) {
    struct shrinking *shrinking = context;
    uint64_t elapsed_ns = machine_now_ns() - shrinking->started_ns;
    FREED char *label =
        memory_format("%zu bytes after %zu runs", shrinking->size, shrinking->runs++);
    progress_show(label, elapsed_ns, shrinking->duration_ns);
    struct execution execution = {
        .input = shrinking->input, .content = {data, size}, .overshoot = OUTCOME_MARGIN_OVERSHOOT};
    struct outcome outcome = {0};
    shrinking->has_failed =
        !screen_execute(&shrinking->screen, shrinking->target, &execution, &outcome) &&
        !interrupt_signal();
    shrinking->is_cut_short = interrupt_signal() || elapsed_ns > shrinking->duration_ns;
    bool is_same =
        outcome.verdict == shrinking->verdict &&
        (outcome_has_margin(&outcome) || outcome_share(&outcome) >= shrinking->least_share);
    is_same = is_same && defect_id_of(shrinking, &outcome) == shrinking->id;
    enum shrink_answer answer = shrinking->has_failed || shrinking->is_cut_short ? SHRINK_STOP
                                : is_same                                        ? SHRINK_ACCEPTED
                                                                                 : SHRINK_REJECTED;
    if (answer == SHRINK_ACCEPTED)
        remember(shrinking, &outcome);
    outcome_free(&outcome);
    return answer;
}

static bool learn_defect(struct shrinking *shrinking, const char *data, size_t size) {
    struct outcome outcome;
    if (!execute(shrinking->target,
                 &(struct execution){.input = shrinking->input,
                                     .content = {data, size},
                                     .overshoot = OUTCOME_MARGIN_OVERSHOOT},
                 &outcome))
        return false;
    if (outcome.unjudged)
        return fail("can't judge %s: %s", shrinking->input, outcome.unjudged);
    if (outcome.verdict == VERDICT_OK)
        return fail("%s is within the budget and doesn't crash, so there is nothing to keep",
                    shrinking->input);
    shrinking->verdict = outcome.verdict;
    shrinking->id = defect_id_of(shrinking, &outcome);
    shrinking->least_share = outcome_has_margin(&outcome) ? INFINITY : outcome_share(&outcome);
    if (!outcome_has_margin(&outcome))
        tell("%s is only just over its budget, so it may not be a finding elsewhere; the result "
             "will be no nearer to it",
             shrinking->input);
    remember(shrinking, &outcome);
    outcome_free(&outcome);
    return true;
}

static bool minimize(struct shrinking *shrinking, const char *input) {
    size_t size;
    FREED char *data = files_read(input, INPUT_MAX, &size);
    if (!data || !learn_defect(shrinking, data, size))
        return false;
    shrinking->started_ns = machine_now_ns();
    size_t smaller = shrink(data, size, is_same_defect, shrinking);
    screen_close(&shrinking->screen);
    progress_clear();
    if (shrinking->is_cut_short)
        tell("stopped early, with the smallest input so far");
    if (!files_write(own.output, data, smaller))
        return false;
    FREED char *path = quote_printable(own.output);
    fprintf(command_results_stream(own.output),
            "%s: %zu byte%s, from %zu, in %zu run%s; still defect %s\n%s\n", path, smaller,
            plural(smaller), size, shrinking->runs, plural(shrinking->runs), shrinking->id,
            shrinking->headline);
    return !shrinking->has_failed;
}

static bool check_usage(const char *input) {
    if (!input || !own.output)
        return fail("name the finding with -i, and the result with -o");
    return files_can_create(own.output);
}

static int run(struct options *options) {
    const char *input = own.finding;
    struct shrinking shrinking = {
        .target = &options->target, .input = input, .duration_ns = own.duration_ns};
    if (!check_usage(input) || !command_adopt_budget(options, input) ||
        !batch_prepare(&options->target))
        return command_failure(options);
    bool is_done = minimize(&shrinking, input);
    free(shrinking.headline);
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
