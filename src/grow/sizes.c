// Chooses the sizes at which a pattern is run.
#include "grow/sizes.h"

#include "core/budget.h"

#define SCREENING_NS (4 * UNITS_MS) // what one should take
#define SCREENING_LIMIT_NS (40 * UNITS_MS)
#define CLIMB_LIMIT_NS (200 * UNITS_MS)
#define LIMIT_PER_BASE 48
#define BASE_RUNS 3
#define RUNS_MAX 200

// A target that sleeps is taken for hung after ten times its time limit. So the limit is never
// below the wall time of a start, or a slow start would pass for a hang.
static uint64_t screening_limit_ns(const struct runner *runner, const struct reading *idle) {
    return budget_max(SCREENING_LIMIT_NS + 6 * idle->used[RESOURCE_TIME], runner->start_ns);
}

// What is worth a second run, above the cost of an empty input.
static uint64_t noticeable(enum resource kind, const struct reading *idle, uint64_t size) {
    const struct growth_rule *rule = &growth_rules[kind];
    uint64_t noise = rule->shape == CURVE_SUPER_LINEAR_AND_NOISY ? idle->used[kind] / 2 : 0;
    return budget_max(budget_max(rule->noticeable, noise),
                      (uint64_t)(rule->noticeable_per_byte * (double)size));
}

// Four times the size costs four times as much if that is linear, and sixteen if it is quadratic.
static unsigned steep_kinds(const struct reading *base, const struct reading *low,
                            const struct reading *high, unsigned kinds) {
    EACH_RESOURCE (kind)
        if (budget_subtract(high->used[kind], base->used[kind]) <=
            (growth_rules[kind].shape == CURVE_ANY_RISE ? 2 : 6) *
                budget_subtract(low->used[kind], base->used[kind]))
            kinds &= ~(1U << kind);
    return kinds;
}

static unsigned noticeable_kinds(const struct reading *idle, const struct reading *reading,
                                 uint64_t size) {
    if (reading->verdict != VERDICT_OK)
        return 1U << outcome_resource_of(reading->verdict);
    unsigned kinds = 0;
    EACH_RESOURCE (kind)
        if (reading->used[kind] >= idle->used[kind] + noticeable(kind, idle, size))
            kinds |= 1U << kind;
    return kinds;
}

static uint64_t signature_of(const struct reading *idle, const struct reading *reading) {
    uint64_t signature = (uint64_t)reading->status;
    EACH_RESOURCE (kind)
        if (resources[kind].is_summed)
            signature =
                signature << 8 |
                (uint8_t)log2(1 + (double)budget_subtract(reading->used[kind], idle->used[kind]) /
                                      (double)reading->size);
    return signature;
}

// A pattern that costs enough to notice is run again at a quarter of the size, which rules out most
// that is costly but linear. Only if that leaves a doubt is n = 1 run too, to take off the
// pattern's fixed cost.
struct screening sizes_screen(struct runner *runner, const struct pattern *pattern, size_t size,
                              unsigned kinds) {
    struct reading idle;
    struct reading high;
    struct reading low;
    struct reading base;
    if (!runner_idle(runner, pattern, &idle))
        return (struct screening){0};
    uint64_t limit_ns = screening_limit_ns(runner, &idle);
    if (!runner_read(runner, pattern, pattern_count_adding(pattern, size), limit_ns, &high))
        return (struct screening){0};
    bool is_slow = high.used[RESOURCE_TIME] > 2 * idle.used[RESOURCE_TIME] + SCREENING_NS;
    uint64_t signature = signature_of(&idle, &high);
    for (;; high = low, size /= 4) {
        struct screening screening = {kinds & noticeable_kinds(&idle, &high, size),
                                      high.count,
                                      high.verdict,
                                      is_slow,
                                      signature,
                                      high.unjudged};
        bool is_cutoff = high.verdict != VERDICT_OK;
        if (!screening.kinds || screening.kinds == SIZES_STOPS || high.verdict == VERDICT_STACK ||
            (is_cutoff && high.count == 1))
            return screening;
        if (!runner_read(runner, pattern, budget_max(high.count / 4, 1), limit_ns, &low))
            return (struct screening){0};
        if (low.verdict != VERDICT_OK)
            continue;
        unsigned steep = steep_kinds(&idle, &low, &high, screening.kinds);
        if (!steep && low.used[RESOURCE_TIME] * 5 < high.used[RESOURCE_TIME] * 4 &&
            runner_read(runner, pattern, 1, limit_ns, &base))
            steep = steep_kinds(&base, &low, &high, screening.kinds);
        // A run that was stopped would have cost more, so the next pair has to decide.
        if (steep || !is_cutoff)
            return (struct screening){steep,      is_cutoff ? 2 * low.count : high.count,
                                      VERDICT_OK, is_slow,
                                      signature,  false};
    }
}

struct climb {
    struct runner *runner;
    const struct pattern *pattern;
    struct curve *curve;
    unsigned kinds;
    uint64_t limit_ns;
    uint64_t count_max;
};

static bool measure(const struct climb *climb, uint64_t count) {
    struct reading reading;
    if (!runner_read(climb->runner, climb->pattern, count, climb->limit_ns, &reading))
        return false;
    curve_add(climb->curve, &reading);
    return true;
}

// Noise only ever adds time, so the least of several runs is the truest.
static uint64_t count_to_repeat(const struct climb *climb) {
    struct window window = curve_window(climb->curve, RESOURCE_TIME);
    unsigned runs = curve_grows(climb->curve, RESOURCE_TIME) ? 2 : 3;
    for (int i = 0;
         window.is_known && curve_is_rising(climb->curve, RESOURCE_TIME) && i < TREND_POINTS; i++)
        if (window.readings[i]->runs < runs)
            return window.readings[i]->count;
    return 0;
}

static uint64_t higher_count(const struct climb *climb) {
    const struct curve *curve = climb->curve;
    uint64_t top = curve_top(curve)->count;
    uint64_t count = budget_min(2 * top, climb->count_max);
    return count > top && (!curve->cutoff.count || count < curve->cutoff.count) ? count : 0;
}

// Growth that is too steep for doubling to follow shows only just below the cutoff. So the gap to
// the cutoff is halved until a reading costs enough to judge by.
static uint64_t count_towards_cutoff(const struct curve *curve) {
    enum resource kind = outcome_resource_of(curve->cutoff.verdict);
    bool is_reached = kind < RESOURCES ? curve_is_high_enough(curve, kind)
                                       : curve->cutoff.verdict == VERDICT_HANG;
    return is_reached ? 0 : curve_count_before_cutoff(curve);
}

static uint64_t count_to_fill_in(const struct climb *climb) {
    const struct curve *curve = climb->curve;
    uint64_t count = 0;
    for (enum resource kind = 0; !count && kind < RESOURCES; kind++)
        if (curve_is_rising(curve, kind) && curve_is_high_enough(curve, kind) &&
            !curve_window(curve, kind).is_known)
            count = curve_missing_count(curve, kind);
    return count ? count : count_to_repeat(climb);
}

// Returns 0 when the curve says all that it can.
static uint64_t next_count(const struct climb *climb) {
    const struct curve *curve = climb->curve;
    const struct reading *top = curve_top(curve);
    if (!curve->points.count && curve->cutoff.count > 8)
        return curve->cutoff.count / 4;
    if (curve->points.count == 1 && top->count >= 4)
        return top->count / 2;
    bool is_rising = false;
    EACH_RESOURCE (kind)
        is_rising |= curve_is_rising(curve, kind);
    uint64_t higher = curve->cutoff.verdict == VERDICT_HANG ? 0 : higher_count(climb);
    uint64_t count = count_to_fill_in(climb);
    if (count || (curve_growing(curve) & climb->kinds))
        return count;
    return higher && !curve_waits_long(curve) && (is_rising || curve->cutoff.count)
               ? higher
               : count_towards_cutoff(curve);
}

static bool climb_from(struct climb *climb, uint64_t count, uint64_t limit_ns) {
    struct curve *curve = climb->curve;
    climb->count_max = pattern_count_adding(climb->pattern, SIZES_ADDED_MAX);
    for (int i = 0; i < BASE_RUNS && !curve->cutoff.count; i++)
        measure(climb, 1);
    if (limit_ns)
        climb->limit_ns = budget_max(limit_ns, LIMIT_PER_BASE * curve->base.used[RESOURCE_TIME]);
    for (int runs = 0;
         count && runs < RUNS_MAX && curve->cutoff.count != 1 && measure(climb, count); runs++)
        count = next_count(climb);
    return !runner_is_over(climb->runner);
}

// A run that hangs is stopped only after ten times its time limit, so the limit is kept low for a
// pattern that hangs.
bool sizes_climb(struct runner *runner, const struct pattern *pattern,
                 const struct screening *screening, unsigned kinds, struct curve *curve) {
    struct reading idle;
    bool is_hang = screening->verdict == VERDICT_HANG;
    return runner_idle(runner, pattern, &idle) &&
           climb_from(
               &(struct climb){runner, pattern, curve, kinds,
                               screening_limit_ns(runner, &idle) + (is_hang ? 0 : CLIMB_LIMIT_NS),
                               0},
               screening->count, is_hang ? 0 : budget_max(CLIMB_LIMIT_NS, runner->start_ns));
}

void sizes_approach_cutoff(struct runner *runner, const struct pattern *pattern,
                           struct curve *curve) {
    enum resource kind = outcome_resource_of(curve->cutoff.verdict);
    uint64_t usual_ns = budget_max(CLIMB_LIMIT_NS, CURVE_LEAP * runner->start_ns) +
                        2 * curve_top(curve)->used[RESOURCE_TIME];
    struct climb climb = {runner,
                          pattern,
                          curve,
                          1U << kind,
                          kind == RESOURCE_TIME ? usual_ns : CURVE_LEAP * usual_ns,
                          0};
    for (int runs = 0;
         runs < RUNS_MAX && !(curve_grows(curve, kind) && curve_window(curve, kind).is_known);
         runs++) {
        uint64_t count = count_to_fill_in(&climb);
        count = count ? count : curve_count_before_cutoff(curve);
        if (!count || !measure(&climb, count))
            return;
    }
}
