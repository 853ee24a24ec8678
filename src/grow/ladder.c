// Doubles a pattern's n until it is plain whether its cost grows.
#include "grow/ladder.h"

#include "core/budget.h"
#include "grow/sizes.h"

// A flat curve is followed until a run takes a quarter of this. Without counted steps it is half,
// because only larger sizes can then bring out a growth that linear work hides.
#define LONGEST_NS (8 * UNITS_SECOND)

static bool has_places(const struct ladder *ladder) {
    return ladder->counting.steps.places.count;
}

static double share_of(const struct ladder *ladder, enum resource kind) {
    const struct reading *top = curve_top(ladder->counting.curve);
    return (double)top->used[kind] / (double)resource_allowed(ladder->budget, kind, top->size);
}

// If the steps are linear where the time isn't, the caches or the kernel are to blame.
static bool is_counted_linear(const struct ladder *ladder, uint64_t count) {
    const struct counting *counting = &ladder->counting;
    return !counting->obstacle && !counting->is_steep && 2 * counting->top > count;
}

// The clock bears out a place if it comes nearer to that place's order than to a straight line.
static bool is_steep(const struct ladder *ladder) {
    const struct curve *curve = ladder->counting.curve;
    const struct steps_place *place = ladder->counting.steps.places.items;
    double exponent = has_places(ladder) && place->order.exponent > 0
                          ? fmin((1 + place->order.exponent) / 2, TREND_EXPONENT)
                          : TREND_EXPONENT;
    return curve_is_high_enough(curve, RESOURCE_TIME) &&
           curve_exponent(curve, RESOURCE_TIME) >= exponent;
}

// A run is stopped only when that settles the matter. If a place is known to grow, that is when it
// has broken the budget with a margin and is steep. If none is, it takes a leap, or a second steep
// step that the counts don't explain.
static uint64_t limit_for(const struct ladder *ladder, uint64_t count) {
    const struct curve *curve = ladder->counting.curve;
    const struct reading *top = curve_top(curve);
    uint64_t allowed = resource_allowed(ladder->budget, RESOURCE_TIME,
                                        pattern_size(ladder->counting.pattern, count));
    const struct reading *from = has_places(ladder) ? curve_at_most(curve, count / 4) : top;
    double factor = has_places(ladder) ? pow((double)count / (double)from->count, TREND_EXPONENT)
                    : is_steep(ladder) && !is_counted_linear(ladder, top->count) ? 4
                                                                                 : CURVE_LEAP;
    return budget_max(budget_min(allowed, 2 * LONGEST_NS) *
                          (has_places(ladder) ? OUTCOME_MARGIN_OVERSHOOT : BUDGET_CLEAR_MISS),
                      2 * curve->base.used[RESOURCE_TIME] +
                          (uint64_t)(factor * (double)curve_net(curve, from, RESOURCE_TIME)));
}

static bool read_at(struct ladder *ladder, uint64_t count, uint64_t limit_ns,
                    struct reading *reading) {
    struct counting *counting = &ladder->counting;
    if (!runner_read(counting->runner, counting->pattern, count,
                     budget_max(limit_ns, counting->runner->start_ns), reading))
        return false;
    ladder->unjudged = ladder->unjudged ? ladder->unjudged : reading->unjudged;
    return !ladder->unjudged;
}

static bool measure(struct ladder *ladder, uint64_t count, uint64_t limit_ns) {
    struct reading reading;
    if (!read_at(ladder, count, limit_ns, &reading))
        return false;
    curve_add(ladder->counting.curve, &reading);
    return !ladder->counting.curve->cutoff.count;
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

// The machine may have slowed down during the climb, which looks like growth. So where only the
// clock speaks, the smaller sizes are run again after the larger.
static void read_again(struct ladder *ladder, uint64_t count, struct curve *fresh) {
    struct reading reading;
    if (read_at(ladder, count, 4 * LONGEST_NS, &reading))
        curve_add(fresh, &reading);
}

static bool still_grows(struct ladder *ladder) {
    const struct curve *curve = ladder->counting.curve;
    struct window window = curve_window(curve, RESOURCE_TIME);
    struct curve fresh = {.base = curve->base};
    curve_add(&fresh, curve_top(curve));
    for (int i = TREND_POINTS - 1; window.is_known && i--;)
        read_again(ladder, window.readings[i]->count, &fresh);
    bool grows = curve_grows(&fresh, RESOURCE_TIME);
    curve_free(&fresh);
    return grows;
}

static bool is_still_steep(struct ladder *ladder, uint64_t count) {
    struct curve fresh = {.base = ladder->counting.curve->base};
    for (int i = 0; i < 4; i++)
        read_again(ladder, i % 2 ? count : count / 4, &fresh);
    bool is_steep = fresh.cutoff.count || curve_exponent(&fresh, RESOURCE_TIME) >= TREND_EXPONENT;
    curve_free(&fresh);
    return is_steep;
}

static bool is_time_to_count(const struct ladder *ladder, bool is_last) {
    const struct curve *curve = ladder->counting.curve;
    const struct reading *top = curve_top(curve);
    return ladder->trusts_clock ? is_steep(ladder)
                                : is_last || top->count >= COUNTING_COUNT_MAX ||
                                      curve_net(curve, top, RESOURCE_TIME) > COUNTING_QUICK_NS;
}

// As in `replay`, a run that is over budget by little counts only if a further one is over it too.
// That is the next size where an input with a margin is wanted, and otherwise the same.
static bool are_places_borne_out(struct ladder *ladder, bool is_last) {
    const struct curve *curve = ladder->counting.curve;
    uint64_t count = curve_top(curve)->count;
    double share = share_of(ladder, RESOURCE_TIME);
    if (share > 1 && ladder->doubted == curve_at_most(curve, count - 1)->count)
        return true;
    if (!is_steep(ladder) || is_last || share >= OUTCOME_MARGIN_OVERSHOOT)
        return is_steep(ladder);
    return share > 1 && !ladder->trusts_clock && measure(ladder, count, 4 * LONGEST_NS) &&
           is_steep(ladder) && share_of(ladder, RESOURCE_TIME) > 1;
}

// For a time that grows with no place to show for it. The caches can't keep that up for long.
static bool is_clock_enough(const struct ladder *ladder, bool is_last) {
    const struct reading *top = curve_top(ladder->counting.curve);
    double share = share_of(ladder, RESOURCE_TIME);
    return top->used[RESOURCE_TIME] > LONGEST_NS ||
           (!is_counted_linear(ladder, top->count) &&
            (share >= BUDGET_CLEAR_MISS || (is_last && (share > 1 || ladder->counting.is_steep))));
}

// Returns whether the time is now known to grow.
static bool judge_time(struct ladder *ladder, bool is_last) {
    struct counting *counting = &ladder->counting;
    if (is_time_to_count(ladder, is_last))
        counting_start(counting);
    counting_drop_ended(counting);
    bool grows = !has_places(ladder) && (is_last || share_of(ladder, RESOURCE_TIME) > 1) &&
                 time_grows(ladder);
    if (grows)
        counting_go_higher(counting);
    bool is_sure = has_places(ladder)
                       ? are_places_borne_out(ladder, is_last)
                       : grows && is_clock_enough(ladder, is_last) && still_grows(ladder);
    uint64_t count = curve_top(counting->curve)->count;
    double share = share_of(ladder, RESOURCE_TIME);
    if (share > 1 && (has_places(ladder) ? is_steep(ladder) : grows))
        ladder->doubted = count;
    if (is_sure) {
        ladder->time = has_places(ladder) ? LADDER_COUNTED : LADDER_CLOCKED;
        ladder->margin_count = share >= OUTCOME_MARGIN_OVERSHOOT ? count : 0;
    }
    return is_sure;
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
    uint64_t enough_ns = ladder->trusts_clock        ? LONGEST_NS / 16
                         : ladder->counting.obstacle ? LONGEST_NS / 2
                                                     : LONGEST_NS / 4;
    bool is_rising =
        has_places(ladder) || curve_exponent(curve, RESOURCE_TIME) >= (1 + TREND_EXPONENT) / 2;
    EACH_RESOURCE (kind)
        is_rising |= kind != RESOURCE_TIME && curve_is_rising(curve, kind);
    return !is_rising && top->count >= ladder->least_count && top->used[RESOURCE_TIME] >= enough_ns;
}

// A run was stopped for its time, which limit_for has chosen so that it proves growth.
static void judge_stop(struct ladder *ladder) {
    struct counting *counting = &ladder->counting;
    struct curve *curve = counting->curve;
    struct reading stop = curve->cutoff;
    if (!has_places(ladder))
        counting_go_higher(counting);
    // For an exponential, doubling n leaves too few points.
    if (!has_places(ladder) && stop.count <= COUNTING_COUNT_MAX / 16)
        sizes_approach_cutoff(counting->runner, counting->pattern, curve);
    curve->cutoff = stop;
    ladder->margin_count = stop.count;
    ladder->time = has_places(ladder)                                      ? LADDER_COUNTED
                   : is_steep(ladder) || curve_grows(curve, RESOURCE_TIME) ? LADDER_CLOCKED
                                                                           : LADDER_LEAP;
}

static bool is_near(uint64_t count, uint64_t most) {
    return count >= most - most / 16;
}

// The ladder has ended, and not for the time. If the pattern fails in another way, the places stand
// that nothing has ruled out.
static void judge_rest(struct ladder *ladder, uint64_t most) {
    struct counting *counting = &ladder->counting;
    struct curve *curve = counting->curve;
    if (curve_has_defect(curve, ~(1U << RESOURCE_TIME))) {
        if (!ladder->trusts_clock)
            counting_start(counting);
        ladder->time = has_places(ladder) ? LADDER_COUNTED : LADDER_LINEAR;
        return;
    }
    uint64_t top = curve_top(curve)->count;
    bool is_over = share_of(ladder, RESOURCE_TIME) > 1;
    bool is_open = has_places(ladder)   ? is_over || !is_near(top, most)
                   : counting->obstacle ? curve_grows(curve, RESOURCE_TIME)
                                        : is_over && is_steep(ladder);
    uint64_t doubted = is_open ? top : ladder->doubted;
    if (doubted && (has_places(ladder) || counting->obstacle ||
                    (!is_counted_linear(ladder, doubted) && is_still_steep(ladder, doubted))))
        ladder->time = LADDER_UNSURE;
}

// Whether a limit in the parser seems to lie between the top and this larger size.
// A cost that drops matters only if it was on its way to the budget.
static bool is_past_limit(const struct ladder *ladder, const struct reading *reading) {
    const struct curve *curve = ladder->counting.curve;
    const struct reading *top = curve_top(curve);
    bool is_past = reading->status != top->status;
    EACH_RESOURCE (kind)
        is_past |=
            curve_net(curve, top, kind) > resource_allowed(ladder->budget, kind, top->size) / 8 &&
            2 * curve_net(curve, reading, kind) < curve_net(curve, top, kind);
    return is_past && reading->verdict == VERDICT_OK;
}

// The dearest input is the largest that the parser still takes, so the gap to its limit is halved.
// Returns false if that ends the climb.
static bool climb_to_limit(struct ladder *ladder, uint64_t past) {
    struct curve *curve = ladder->counting.curve;
    struct reading reading;
    for (uint64_t count; (count = curve_count_between(curve_top(curve)->count, past));) {
        if (!read_at(ladder, count, limit_for(ladder, count), &reading))
            return false;
        if (is_past_limit(ladder, &reading)) {
            past = count;
            continue;
        }
        curve_add(curve, &reading);
        if (curve->cutoff.count || judge_time(ladder, false) || has_broken_other_budget(ladder))
            return false;
    }
    return share_of(ladder, RESOURCE_TIME) <= 1 || !judge_time(ladder, true);
}

static bool stands_out(const struct curve *curve) {
    const struct reading *top = curve_top(curve);
    EACH_RESOURCE (kind)
        if (curve_stands_out(curve, top, kind) && top->used[kind] > curve->base.used[kind] / 4 * 5)
            return true;
    return false;
}

// The search wants a verdict soon. Once the growth is plain, one run at a much larger size can
// prove that it lasts, and is stopped as soon as it has. If it ends by itself instead, it counts
// for nothing.
static bool proves_in_one_run(struct ladder *ladder, uint64_t most) {
    struct counting *counting = &ladder->counting;
    struct curve *curve = counting->curve;
    const struct reading *top = curve_top(curve);
    bool is_counted = has_places(ladder);
    double net = (double)curve_net(curve, top, RESOURCE_TIME);
    double exponent = fmin(curve_exponent(curve, RESOURCE_TIME), 2);
    for (uint64_t count = 4 * top->count; count <= most; count += count / 4) {
        double ratio = (double)count / (double)top->count;
        uint64_t allowed =
            resource_allowed(ladder->budget, RESOURCE_TIME, pattern_size(counting->pattern, count));
        uint64_t limit_ns =
            budget_multiply(allowed, is_counted ? OUTCOME_MARGIN_OVERSHOOT : BUDGET_CLEAR_MISS);
        if (net * pow(ratio, exponent) < 1.5 * (double)limit_ns)
            continue;
        // With no counted steps behind it, the clock has to rise more steeply.
        double least_ns = net * pow(ratio, is_counted ? TREND_EXPONENT : (2 + TREND_EXPONENT) / 2);
        limit_ns = budget_max(limit_ns, 2 * counting->runner->start_ns + (uint64_t)least_ns);
        struct reading reading;
        if (limit_ns > LONGEST_NS || !read_at(ladder, count, limit_ns, &reading) ||
            reading.verdict != VERDICT_TIME)
            return false;
        curve_add(curve, &reading);
        ladder->time = is_counted ? LADDER_COUNTED : LADDER_CLOCKED;
        ladder->margin_count = count;
        return true;
    }
    return false;
}

static void climb(struct ladder *ladder, uint64_t most) {
    struct curve *curve = ladder->counting.curve;
    struct reading reading;
    // Where no steps will be counted, the sizes whose cost is lost in the start-up are of no use.
    bool may_skip = ladder->counting.obstacle;
    bool may_prove = ladder->trusts_clock;
    for (uint64_t count = 2;;
         count = budget_min((may_skip && !stands_out(curve) ? 4 : 2) * count, most)) {
        if (!read_at(ladder, count, limit_for(ladder, count), &reading) ||
            (is_past_limit(ladder, &reading) && !climb_to_limit(ladder, count)))
            return;
        curve_add(curve, &reading);
        bool is_last = is_near(count, most) || reading.used[RESOURCE_TIME] > LONGEST_NS ||
                       curve_waits_long(curve);
        if (curve->cutoff.count || judge_time(ladder, is_last) || is_last ||
            has_broken_other_budget(ladder) || has_seen_enough(ladder))
            return;
        if (may_prove && has_places(ladder) && is_steep(ladder)) {
            may_prove = false;
            if (proves_in_one_run(ladder, most))
                return;
        }
    }
}

static void judge_end(struct ladder *ladder, uint64_t most) {
    struct counting *counting = &ladder->counting;
    struct curve *curve = counting->curve;
    enum resource stopped = outcome_resource_of(curve->cutoff.verdict);
    if (stopped == RESOURCE_TIME) {
        judge_stop(ladder);
        return;
    }
    // A linear cost reaches the limit too, from about half of it.
    if (stopped < RESOURCES && (curve_is_rising(curve, stopped) ||
                                curve_top(curve)->used[stopped] < curve->cutoff.used[stopped] / 4))
        sizes_approach_cutoff(counting->runner, counting->pattern, curve);
    if (!curve->cutoff.count || !curve->points.count || !judge_time(ladder, true))
        judge_rest(ladder, most);
}

bool ladder_climb(struct ladder *ladder) {
    struct counting *counting = &ladder->counting;
    uint64_t most = pattern_count_adding(counting->pattern, SIZES_ADDED_MAX);
    ladder->has_kept_curve =
        counting->curve->points.count && counting->obstacle && proves_in_one_run(ladder, most);
    if (ladder->has_kept_curve)
        return true;
    curve_free(counting->curve);
    struct reading idle;
    bool has_base = runner_idle(counting->runner, counting->pattern, &idle);
    // The step to n = 1 is a leap if it is one from an empty input.
    for (int i = 0; has_base && i < 2; i++)
        has_base = measure(ladder, 1, limit_for(ladder, 1) + CURVE_LEAP * idle.used[RESOURCE_TIME]);
    if (has_base && most > 1)
        climb(ladder, most);
    if (!runner_is_over(counting->runner) && !ladder->unjudged && ladder->time == LADDER_LINEAR)
        judge_end(ladder, most);
    // An inner loop or a second one may start later than the sizes that were counted.
    if (ladder->time == LADDER_COUNTED && curve_is_high_enough(counting->curve, RESOURCE_TIME) &&
        order_is_higher((struct order){.exponent = curve_exponent(counting->curve, RESOURCE_TIME)},
                        counting->steps.places.items->order))
        counting_go_higher(counting);
    return !runner_is_over(counting->runner);
}
