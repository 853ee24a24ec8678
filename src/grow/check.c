// The verdict on one pattern.
#include "grow/check.h"

#include "binary/runtime.h"
#include "core/budget.h"
#include "grow/ladder.h"
#include "grow/wording.h"
#include "run/startup.h"
#include "run/valgrind.h"

#define INPUT_SHARE 1.5 // of its allowance, which an input is sized to use
#define INPUT_OVERSHOOT 3

struct check {
    struct runner *runner;
    struct growth *growth;
    struct ladder ladder;
    enum check_purpose purpose;
    struct finding **end;      // of the growth's findings
    struct finding *suspected; // by the search; it is taken over if its curve is kept
};

// A growth is a defect whether or not the user has set a limit for it.
static struct target with_stand_ins(const struct target *original, unsigned kinds) {
    struct target judge = target_copy(original);
    target_set(&judge, SETTING_INDEX_input, NULL);
    target_set(&judge, SETTING_INDEX_input_size, NULL);
    EACH_RESOURCE (kind)
        if (kinds >> kind & 1 && resource_floor(&judge.budget.settings, kind) == BUDGET_NONE)
            target_set(&judge, resources[kind].floor, growth_rules[kind].stand_in);
    return judge;
}

static void add_finding(struct check *check, struct finding *finding, struct order order) {
    finding->order = order;
    *check->end = finding;
    check->end = &finding->next;
}

// The first finding is the one that the input is for. Returns whether this is it.
static bool choose_judge(struct check *check, enum resource kind, bool needs_limit) {
    struct growth *growth = check->growth;
    if (growth->finding)
        return false;
    target_free(&growth->judge);
    growth->judge = with_stand_ins(check->runner->original, needs_limit ? 1U << kind : 0);
    growth->kind = kind;
    growth->input_count = 0;
    return true;
}

// A crash, a hang, an overflow or a leap has to show again under the user's own budget. A leap must
// go far past that, because an input that is merely costly can break it narrowly.
static void add_failure(struct check *check) {
    struct growth *growth = check->growth;
    const struct reading *cutoff = &growth->curve.cutoff;
    bool is_deep = cutoff->verdict == VERDICT_STACK;
    // Where the stack overflows varies a little from run to run.
    uint64_t count = budget_min(cutoff->count + (is_deep ? cutoff->count / 2 : 0),
                                pattern_count_max(&growth->pattern, PATTERN_INPUT_MAX));
    enum resource kind = outcome_resource_of(cutoff->verdict);
    choose_judge(check, kind, kind < RESOURCES && !cutoff->is_overflow);
    if (cutoff->count == 1 && kind < RESOURCES)
        growth->unjudged =
            startup_excess(&growth->judge, runner_template(check->runner, &growth->pattern), kind);
    struct outcome outcome;
    if (growth->unjudged || !runner_judge(check->runner, &growth->judge, &growth->pattern, count,
                                          BUDGET_CLEAR_MISS, &outcome))
        return;
    const struct outcome *own = &outcome;
    while (own->next && runner_verdict_of(own) != cutoff->verdict)
        own = own->next;
    bool has_failed = own->verdict != VERDICT_OK &&
                      (!outcome_breaks_budget(own) || own->verdict == VERDICT_STACK ||
                       outcome_share(own) >= BUDGET_CLEAR_MISS);
    // Another budget may have stopped the run before it got there.
    struct finding *finding = !has_failed ? NULL
                              : runner_verdict_of(own) == cutoff->verdict
                                  ? finding_of(own, &growth->judge.budget.settings)
                                  : growth_provoke_failure(check->runner, growth);
    if (finding) {
        add_finding(check, finding, ORDER_OF_FAILURE);
        growth->input_count = count;
    } else {
        growth->unjudged = wording_of_unrepeated(&growth->curve);
    }
    if (is_deep)
        growth->orders[RESOURCE_STACK] = curve_order(&growth->curve, RESOURCE_STACK);
    outcome_free(&outcome);
}

// Runs the size at which the curve breaks the budget with a margin. Returns false if that passes,
// which shows that a limit in the parser ends the growth in time.
static bool lasts(struct check *check, enum resource kind, struct order order) {
    struct growth *growth = check->growth;
    const struct settings *budget = &growth->judge.budget.settings;
    const struct reading *top = curve_top(&growth->curve);
    bool is_over = top->used[kind] > resource_allowed(budget, kind, top->size);
    uint64_t count = growth_count_for(growth, kind, order, INPUT_SHARE);
    struct outcome outcome;
    if (!count || (is_over && check->purpose == CHECK_TO_GATE) ||
        !runner_judge(check->runner, &growth->judge, &growth->pattern, count, INPUT_OVERSHOOT,
                      &outcome))
        return true;
    bool has_failed = outcome.verdict != VERDICT_OK;
    growth->input_count = has_failed && outcome_has_margin(&outcome) ? count : 0;
    outcome_free(&outcome);
    return is_over || has_failed;
}

// Bytes and output are measured exactly, so their curve is all that it takes.
static void add_amount(struct check *check, enum resource kind) {
    struct growth *growth = check->growth;
    struct order order = curve_order(&growth->curve, kind);
    if (choose_judge(check, kind, true) && !lasts(check, kind, order))
        return;
    struct finding *finding =
        growth_provoke(check->runner, growth, kind, curve_top(&growth->curve));
    if (finding) {
        add_finding(check, finding, order);
        growth->orders[kind] = order;
    } else {
        growth->unjudged = wording_of_unrepeated(&growth->curve);
    }
}

// Bytes that grow have to be copied or written, and that is the same defect.
static bool only_moves_bytes(const struct growth *growth, const struct steps_place *place) {
    EACH_RESOURCE (kind)
        if (resources[kind].is_summed && place->range.low == place->range.high &&
            order_is_set(growth->orders[kind]) &&
            !order_is_higher(place->order, growth->orders[kind]))
            return true;
    return false;
}

// A compiler may make several loops of one. The places in an interpreter are all one script's.
static bool is_same_place(const struct finding *a, const struct finding *b) {
    const struct frame *first = a->blame.place.items;
    const struct frame *second = b->blame.place.items;
    return a->id == b->id || (a->doubt && b->doubt) ||
           (first && second && first->source && first->source == second->source &&
            first->name == second->name && first->namesakes == second->namesakes &&
            code_ranges_overlap(first->lines, second->lines));
}

static bool is_in_interpreter(const struct finding *finding) {
    return finding->doubt && finding->blame.place.count;
}

// Steps don't tell which line of a script they were for, but the clock's samples do. All places in
// the interpreter then count as that line. It takes over the finding.
static struct finding *put_in_script(struct check *check, struct finding *finding,
                                     const struct finding *earlier) {
    for (; earlier; earlier = earlier->next)
        if (earlier->doubt || frame_is_of_script(earlier->blame.place.items)) {
            finding->id = earlier->id;
            return finding;
        }
    const struct growth *growth = check->growth;
    struct finding *sampled =
        growth_provoke(check->runner, growth, RESOURCE_TIME, curve_top(&growth->curve));
    bool has_script =
        sampled && sampled->blame.place.count && frame_is_of_script(sampled->blame.place.items);
    finding_free(has_script ? finding : sampled);
    return has_script ? sampled : finding;
}

static void add_places(struct check *check) {
    struct growth *growth = check->growth;
    const struct steps *steps = &check->ladder.counting.steps;
    struct finding **first = check->end;
    uint64_t count = budget_max(check->ladder.margin_count, curve_top(&growth->curve)->count);
    FREED const struct finding **owners = memory_zeroed(steps->places.count, sizeof(void *));
    double total = steps_of_others(steps, count);
    LIST_EACH (place, &steps->places)
        total += steps_of_place(place, count);
    LIST_EACH (place, &steps->places) {
        if (only_moves_bytes(growth, place))
            continue;
        struct finding *finding = finding_of_steps(&place->trace, place->range);
        if (is_in_interpreter(finding))
            finding = put_in_script(check, finding, *first);
        struct finding *same = *first;
        while (same && !is_same_place(same, finding))
            same = same->next;
        if (same)
            finding_free(finding);
        else
            add_finding(check, same = finding, place->order);
        if (order_is_higher(place->order, same->order))
            same->order = place->order;
        owners[place - steps->places.items] = same;
        double own = 0;
        for (size_t i = 0; i < steps->places.count; i++)
            own += owners[i] == same ? steps_of_place(&steps->places.items[i], count) : 0;
        same->steps =
            wording_of_place(same, same->order, own / total, pattern_size(&growth->pattern, count));
    }
    if (*first)
        growth->orders[RESOURCE_TIME] = (*first)->order;
}

// What a known line may hold the clock to. Its exponent is good only to the nearest whole power,
// and says nothing where the growth has only just started.
static struct order order_by_clock(const struct check *check, struct order measured) {
    if (!check->ladder.counting.obstacle)
        return ORDER_UNKNOWN;
    return measured.factor > 0 ? measured
                               : (struct order){.exponent = fmax(2, round(measured.exponent))};
}

static void add_time(struct check *check) {
    struct growth *growth = check->growth;
    const struct curve *curve = &growth->curve;
    if (choose_judge(check, RESOURCE_TIME, true))
        growth->input_count = check->ladder.margin_count;
    if (check->ladder.time == LADDER_COUNTED) {
        add_places(check);
        return;
    }
    struct finding *finding =
        check->ladder.has_kept_curve
            ? check->suspected
            : growth_provoke(check->runner, growth, RESOURCE_TIME, curve_top(curve));
    if (finding) {
        growth->orders[RESOURCE_TIME] = curve_order(curve, RESOURCE_TIME);
        add_finding(check, finding, order_by_clock(check, growth->orders[RESOURCE_TIME]));
    } else {
        growth->unjudged = wording_of_unrepeated(curve);
    }
}

// Time comes last, because the others may explain it.
static void add_findings(struct check *check, unsigned kinds) {
    const struct curve *curve = &check->growth->curve;
    const struct ladder *ladder = &check->ladder;
    enum resource stopped = outcome_resource_of(curve->cutoff.verdict);
    bool has_time = kinds >> RESOURCE_TIME & 1 &&
                    (ladder->time == LADDER_COUNTED || ladder->time == LADDER_CLOCKED);
    if (kinds >> stopped & 1 &&
        (stopped == RESOURCE_TIME
             ? ladder->time == LADDER_LEAP
             : stopped == RESOURCE_STACK ||
                   (curve_is_leap(curve) && !(curve_growing(curve) >> stopped & 1))))
        add_failure(check);
    EACH_RESOURCE (kind)
        if (resources[kind].is_summed && kinds >> kind & 1 && curve_grows(curve, kind))
            add_amount(check, kind);
    if (has_time)
        add_time(check);
}

static struct finding *first_counted(const struct growth *growth) {
    struct finding *finding = growth->finding;
    while (finding && !finding->steps)
        finding = finding->next;
    return finding;
}

void check_add_samples(struct runner *runner, const struct growth *growth) {
    struct finding *counted = first_counted(growth);
    if (counted && !counted->alias)
        counted->alias = growth_provoke(runner, growth, RESOURCE_TIME, curve_top(&growth->curve));
}

// A suspicion in a script has its place already, and an interpreter takes long to start under
// Valgrind.
static const char *obstacle_for(const struct runner *runner, const struct growth *growth) {
    const char *obstacle = valgrind_obstacle(runner->original);
    const struct frame *place = growth->finding ? growth->finding->blame.place.items : NULL;
    return !obstacle && place &&
                   (frame_is_of_script(place) || runtime_is_interpreter(runner->original->path))
               ? "only --check waits for Valgrind to count a script's steps"
               : obstacle;
}

bool check_pattern(struct runner *runner, struct growth *growth, unsigned kinds,
                   enum check_purpose purpose) {
    struct growth fresh = {pattern_copy(&growth->pattern), .kind = RESOURCES,
                           .measured_ms = growth->measured_ms};
    struct target budget = with_stand_ins(runner->original, SIZES_ANY);
    struct check check = {runner,
                          &fresh,
                          {{.runner = runner,
                            .pattern = &fresh.pattern,
                            .curve = &fresh.curve,
                            .obstacle = obstacle_for(runner, growth)},
                           &budget.budget.settings,
                           .trusts_clock = purpose == CHECK_TO_CONFIRM,
                           .least_count = growth->least_count},
                          purpose,
                          &fresh.finding,
                          growth->finding};
    if (purpose == CHECK_TO_CONFIRM && growth->kind == RESOURCE_TIME &&
        curve_growing(&growth->curve) == 1U << RESOURCE_TIME) {
        fresh.curve.base = growth->curve.base;
        LIST_EACH (point, &growth->curve.points)
            curve_add(&fresh.curve, point);
    }
    bool wanted_server = runner->wants_server;
    runner->wants_server = false;
    if (ladder_climb(&check.ladder) && !check.ladder.unjudged)
        add_findings(&check, kinds);
    runner->wants_server = wanted_server;
    if (check.ladder.unjudged)
        fresh.unjudged = check.ladder.unjudged;
    else if (check.ladder.time == LADDER_UNSURE && kinds >> RESOURCE_TIME & 1)
        fresh.unjudged = wording_of_doubt(&check.ladder);
    fresh.text = wording_of_verdict(&fresh, &check.ladder);
    fresh.is_counted = check.ladder.time == LADDER_COUNTED ||
                       (check.ladder.time == LADDER_LINEAR && check.ladder.counting.top);
    counting_free(&check.ladder.counting);
    target_free(&budget);
    bool is_whole = check.ladder.has_kept_curve || !runner_is_over(runner);
    growth->finding = check.ladder.has_kept_curve ? NULL : growth->finding;
    struct finding *counted = first_counted(&fresh);
    if (is_whole && counted && !counted->alias && growth->finding &&
        growth->finding->type == counted->type) {
        counted->alias = growth->finding;
        growth->finding = NULL;
    }
    growth_free(is_whole ? growth : &fresh);
    if (is_whole)
        *growth = fresh;
    return is_whole;
}
