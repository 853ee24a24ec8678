// Doubles a pattern's n until it is plain whether its cost grows.
#include "grow/ladder.h"

#include "core/budget.h"
#include "grow/sizes.h"

// A flat curve is followed until a run takes this long, or so many times its start-up. Without
// counted steps, only larger sizes can bring out a growth that linear work hides.
#define ENOUGH_NS (UNITS_SECOND / 2)
#define ENOUGH_STARTS 100
#define LONGEST_NS (8 * UNITS_SECOND)

static bool has_places(const struct ladder *ladder) {
    return ladder->counting.steps.places.count;
}

static double share_of(const struct ladder *ladder, enum resource kind) {
    const struct reading *top = curve_top(ladder->counting.curve);
    return (double)top->used[kind] / (double)resource_allowed(ladder->budget, kind, top->size);
}

// A run is stopped only when that settles the matter. If a place is known to grow, that is when it
// has broken the budget with a margin and is steep. If none is, it takes a leap.
static uint64_t limit_for(const struct ladder *ladder, uint64_t count) {
    const struct curve *curve = ladder->counting.curve;
    const struct reading *quarter = curve_at_most(curve, count / 4);
    uint64_t allowed = resource_allowed(ladder->budget, RESOURCE_TIME,
                                        pattern_size(ladder->counting.pattern, count));
    uint64_t start_ns = 2 * curve->base.used[RESOURCE_TIME];
    if (has_places(ladder))
        return budget_max(
            budget_min(budget_multiply(allowed, OUTCOME_MARGIN_OVERSHOOT), 4 * LONGEST_NS),
            start_ns + (uint64_t)(pow((double)count / (double)quarter->count, TREND_EXPONENT) *
                                  (double)curve_net(curve, quarter, RESOURCE_TIME)));
    return budget_max(budget_min(budget_multiply(allowed, BUDGET_CLEAR_MISS), 8 * LONGEST_NS),
                      start_ns + CURVE_LEAP * curve_net(curve, curve_top(curve), RESOURCE_TIME));
}

static bool measure(struct ladder *ladder, uint64_t count, uint64_t limit_ns) {
    struct counting *counting = &ladder->counting;
    struct reading reading;
    if (!runner_read(counting->runner, counting->pattern, count,
                     budget_max(limit_ns, counting->runner->start_ns), &reading))
        return false;
    ladder->unjudged = ladder->unjudged ? ladder->unjudged : reading.unjudged;
    curve_add(counting->curve, &reading);
    return !ladder->unjudged && !counting->curve->cutoff.count;
}

// Noise only ever adds time, so a top that seems to grow is measured once more.
static bool time_grows(struct ladder *ladder) {
    const struct curve *curve = ladder->counting.curve;
    const struct reading *top = curve_top(curve);
    if (curve_grows(curve, RESOURCE_TIME) && top->runs < 2 &&
        top->used[RESOURCE_TIME] < LONGEST_NS / 4)
        measure(ladder, top->count, 4 * LONGEST_NS);
    return curve_grows(curve, RESOURCE_TIME);
}

static bool is_steep(const struct curve *curve) {
    return curve_is_high_enough(curve, RESOURCE_TIME) && curve_is_steep(curve, RESOURCE_TIME);
}

// If the steps are linear where the time isn't, the caches or the kernel are to blame.
static bool is_counted_linear(const struct ladder *ladder, uint64_t count) {
    const struct counting *counting = &ladder->counting;
    return !counting->obstacle && !counting->is_steep && 2 * counting->top > count;
}

// Returns whether the time is now known to grow.
static bool judge_time(struct ladder *ladder, bool is_last) {
    struct counting *counting = &ladder->counting;
    const struct curve *curve = counting->curve;
    if (ladder->trusts_clock
            ? is_steep(curve)
            : is_last || curve_top(curve)->count >= COUNTING_COUNT_MAX ||
                  curve_net(curve, curve_top(curve), RESOURCE_TIME) > COUNTING_QUICK_NS)
        counting_start(counting);
    counting_drop_ended(counting);
    bool grows = !has_places(ladder) && (is_last || share_of(ladder, RESOURCE_TIME) > 1) &&
                 time_grows(ladder);
    if (grows) {
        counting_start(counting);
        counting_go_higher(counting);
    }
    const struct reading *top = curve_top(curve);
    double share = share_of(ladder, RESOURCE_TIME);
    bool is_longest = top->used[RESOURCE_TIME] > LONGEST_NS;
    bool is_counted =
        has_places(ladder) && ((share > 1 && ladder->doubted == top[-1].count && ladder->doubted) ||
                               (is_steep(curve) && (is_last || share >= OUTCOME_MARGIN_OVERSHOOT)));
    bool is_clocked =
        grows && (is_longest ||
                  (!is_counted_linear(ladder, top->count) &&
                   (share >= BUDGET_CLEAR_MISS || (is_last && (share > 1 || counting->is_steep)))));
    if (share > 1 && (has_places(ladder) ? is_steep(curve) : grows))
        ladder->doubted = top->count;
    if (!is_counted && !is_clocked)
        return false;
    ladder->time = has_places(ladder) ? LADDER_COUNTED : LADDER_CLOCKED;
    ladder->margin_count = share >= OUTCOME_MARGIN_OVERSHOOT ? top->count : 0;
    return true;
}

static bool has_broken_other_budget(const struct ladder *ladder) {
    EACH_RESOURCE (kind)
        if (kind != RESOURCE_TIME && share_of(ladder, kind) > 1 &&
            curve_grows(ladder->counting.curve, kind))
            return true;
    return false;
}

static bool has_seen_enough(const struct ladder *ladder) {
    const struct curve *curve = ladder->counting.curve;
    const struct reading *top = curve_top(curve);
    uint64_t enough_ns =
        ladder->counting.obstacle && !ladder->trusts_clock
            ? LONGEST_NS / 2
            : budget_max(ENOUGH_NS, ENOUGH_STARTS * curve->base.used[RESOURCE_TIME]);
    bool is_rising = has_places(ladder) || curve_is_steep(curve, RESOURCE_TIME);
    EACH_RESOURCE (kind)
        is_rising |= kind != RESOURCE_TIME && curve_is_rising(curve, kind);
    return !is_rising && top->used[RESOURCE_TIME] >= enough_ns;
}

// A run was stopped for its time, which limit_for has chosen so that it proves growth.
static void judge_stop(struct ladder *ladder) {
    struct counting *counting = &ladder->counting;
    struct curve *curve = counting->curve;
    struct reading stop = curve->cutoff;
    counting_start(counting);
    counting_go_higher(counting);
    // For an exponential, doubling n leaves too few points.
    if (!has_places(ladder) && stop.count <= COUNTING_COUNT_MAX / 16)
        sizes_approach_cutoff(counting->runner, counting->pattern, curve);
    curve->cutoff = stop;
    ladder->margin_count = stop.count;
    ladder->time = has_places(ladder)                  ? LADDER_COUNTED
                   : curve_grows(curve, RESOURCE_TIME) ? LADDER_CLOCKED
                                                       : LADDER_LEAP;
}

// The ladder has ended, and not for the time. If the pattern fails in another way, the places stand
// that nothing has ruled out.
static void judge_rest(struct ladder *ladder, uint64_t most) {
    struct counting *counting = &ladder->counting;
    struct curve *curve = counting->curve;
    if (curve_has_defect(curve, ~(1U << RESOURCE_TIME))) {
        counting_start(counting);
        ladder->time = has_places(ladder) ? LADDER_COUNTED : LADDER_LINEAR;
        return;
    }
    bool is_at_top = curve_top(curve)->count == most;
    bool is_open = has_places(ladder)   ? !is_at_top
                   : counting->obstacle ? curve_grows(curve, RESOURCE_TIME)
                                        : is_steep(curve) && share_of(ladder, RESOURCE_TIME) > 1 &&
                                              !is_counted_linear(ladder, curve_top(curve)->count);
    if (is_open || (ladder->doubted && !is_counted_linear(ladder, ladder->doubted)))
        ladder->time = LADDER_UNSURE;
}

bool ladder_climb(struct ladder *ladder) {
    struct counting *counting = &ladder->counting;
    struct curve *curve = counting->curve;
    uint64_t most = pattern_count_adding(counting->pattern, SIZES_ADDED_MAX);
    curve_free(curve);
    bool goes_on = measure(ladder, 1, 2 * LONGEST_NS) && measure(ladder, 1, 2 * LONGEST_NS);
    for (uint64_t count = 2; goes_on; count = budget_min(2 * count, most)) {
        if (!measure(ladder, budget_min(count, most), limit_for(ladder, count)))
            break;
        bool is_last = count >= most || curve_top(curve)->used[RESOURCE_TIME] > LONGEST_NS ||
                       curve_waits_long(curve);
        goes_on = !judge_time(ladder, is_last) && !is_last && !has_broken_other_budget(ladder) &&
                  !has_seen_enough(ladder);
    }
    if (runner_is_over(counting->runner) || ladder->unjudged || ladder->time != LADDER_LINEAR)
        return !runner_is_over(counting->runner);
    enum resource stopped = outcome_resource_of(curve->cutoff.verdict);
    if (stopped == RESOURCE_TIME) {
        judge_stop(ladder);
        return !runner_is_over(counting->runner);
    }
    if (stopped < RESOURCES)
        sizes_approach_cutoff(counting->runner, counting->pattern, curve);
    if (!curve->cutoff.count || !curve->points.count || !judge_time(ladder, true))
        judge_rest(ladder, most);
    return !runner_is_over(counting->runner);
}
