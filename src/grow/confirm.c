// Confirms a growth in new processes.
#include "grow/confirm.h"

#include "base/process.h"
#include "core/budget.h"
#include "grow/forecast.h"

#define CONFIRM_TRIES 3
#define CONFIRM_OVERSHOOT 3

static void prepare_judge(const struct runner *runner, struct growth *growth) {
    enum resource kind = growth->kind;
    growth->judge = target_copy(runner->original);
    if (kind == RESOURCES || resource_floor(&growth->judge.budget.settings, kind) != BUDGET_NONE)
        return;
    if (kind == RESOURCE_STACK && growth->outcome.verdict == VERDICT_CRASH)
        return;
    growth->has_stand_in = true;
    target_set(&growth->judge, resources[kind].floor, growth_rules[kind].stand_in);
}

// Confirms a crash, a hang or a leap in cost, none of which has a curve. A leap must go far past
// the budget, because an input that is merely costly can break it narrowly.
static bool confirm_cutoff(struct runner *runner, struct growth *growth) {
    struct outcome outcome;
    uint64_t count = growth->curve.cutoff.count;
    if (!runner_judge(runner, &growth->judge, &growth->pattern, count, BUDGET_CLEAR_MISS, &outcome))
        return false;
    if (outcome.verdict == VERDICT_OK ||
        (outcome_breaks_budget(&outcome) && outcome.verdict != VERDICT_STACK &&
         outcome_share(&outcome) < BUDGET_CLEAR_MISS)) {
        outcome_free(&outcome);
        return false;
    }
    growth_adopt(growth, &outcome, &growth->judge);
    growth->input_count = count;
    return true;
}

// With no input to show for it, the curve has to hold in new processes, as far as it can be
// followed.
static bool confirm_by_curve(struct runner *runner, struct growth *growth) {
    bool wanted_server = runner->wants_server;
    runner->wants_server = false;
    bool holds = sizes_climb_to_top(runner, &growth->pattern, &growth->curve) &&
                 curve_trend(&growth->curve, growth->kind).grows && growth_name(runner, growth);
    runner->wants_server = wanted_server;
    return holds;
}

static void note_break_size(struct growth *growth) {
    uint64_t count = forecast_count(&growth->curve, &growth->pattern,
                                    &growth->judge.budget.settings, growth->kind, 1);
    growth->break_size = count ? pattern_size(&growth->pattern, count) : 0;
}

// A run that ended by itself is one more point. Returns whether the curve holds with it.
static bool agrees_with_curve(struct growth *growth, const struct outcome *outcome,
                              uint64_t count) {
    struct reading reading = runner_reading_of(outcome, &growth->judge.budget.settings);
    bool has_ended =
        outcome->verdict == VERDICT_OK ||
        (outcome_breaks_budget(outcome) && outcome_has_margin(outcome) &&
         process_shell_status(outcome->status) < 128 && outcome_share(outcome) < CONFIRM_OVERSHOOT);
    if (!has_ended || growth->kind == RESOURCE_STACK || count <= curve_top(&growth->curve)->count)
        return true;
    reading.count = count;
    reading.verdict = VERDICT_OK;
    growth->curve.cutoff = (struct reading){0}; // it was at a limit of the runner's
    curve_add(&growth->curve, &reading);
    return curve_trend(&growth->curve, growth->kind).grows;
}

// Looks for an input that breaks the budget with a margin. Linear cost can break the budget too, at
// some size, so the input counts only if it does so at the size that the curve foretold. If the run
// is at all surprising, the curve is measured again, to larger sizes.
static bool confirm_by_input(struct runner *runner, struct growth *growth) {
    const struct settings *settings = &growth->judge.budget.settings;
    const struct pattern *pattern = &growth->pattern;
    bool is_time = growth->kind == RESOURCE_TIME;
    bool is_sure = false;
    double share = is_time ? 2.2 : 1.5;
    for (int tries = 0; tries < CONFIRM_TRIES; tries++) {
        uint64_t count = forecast_count(&growth->curve, pattern, settings, growth->kind, share);
        if (!count || !forecast_is_affordable(pattern, count, settings, growth->kind))
            return is_sure || confirm_by_curve(runner, growth);
        struct outcome outcome;
        if (!runner_judge(runner, &growth->judge, pattern, count, CONFIRM_OVERSHOOT, &outcome))
            return false;
        bool has_margin = outcome.verdict != VERDICT_OK && outcome_has_margin(&outcome);
        bool agrees = (is_sure && has_margin) || agrees_with_curve(growth, &outcome, count);
        bool is_doubtful = !has_margin || !agrees || (is_time && curve_is_heavy(&growth->curve));
        bool holds = is_sure ? agrees : !is_doubtful || confirm_by_curve(runner, growth);
        if (holds && has_margin) {
            growth_adopt(growth, &outcome, &growth->judge);
            growth->input_count = count;
            return true;
        }
        outcome_free(&outcome);
        if (!holds)
            return false;
        is_sure = true;
        share *= 1.5;
    }
    return confirm_by_curve(runner, growth);
}

bool confirm_growth(struct runner *runner, struct growth *growth) {
    prepare_judge(runner, growth);
    if (growth->kind == RESOURCES)
        return confirm_cutoff(runner, growth);
    bool holds = confirm_by_input(runner, growth);
    if (holds)
        note_break_size(growth);
    return holds;
}
