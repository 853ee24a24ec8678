// What a pattern costs at several sizes, and whether that shows growth.
#include "grow/curve.h"

#include <math.h>
#include <string.h>

#include "core/budget.h"

#define WINDOW_MIN 4
#define LEAP 16
#define JUMP 0.4 // what one step may add to the exponent
#define JUMP_PROOF 2.5
#define UNCLEAR 1.7 // the exponent from which an uneven curve is not dismissed

#define EXPONENTIAL 7 // an exponent from here up is taken for that
#define HEAVY_BYTES (2 * BUDGET_MIB)

#define MEMBERS(...) __VA_ARGS__
const struct growth_rule growth_rules[RESOURCES] = {
#define RESOURCE(name, gauge, tracer_gauge, blamer, growth, ...) {MEMBERS growth},
#include "core/resources.def"
};

// Identical runs differ up to twofold in time, and tables that double do the same to bytes. Over a
// sixteenfold span neither can make a straight line look like a curve.
static const struct rule {
    double span; // from the least cost in the window to the largest
    double exponent;
    double smooth;  // the least exponent without the steepest step
    double step;    // and of the last step, or of each
    double rising;  // the exponent that is worth following
    bool is_strict; // `step` is for each, and `smooth` for the flattest two
} rules[] = {
    [CURVE_SUPER_LINEAR] =
        {.span = 16, .exponent = 1.5, .smooth = 1.4, .step = 1.3, .rising = 1.15},
    [CURVE_SUPER_LINEAR_AND_NOISY] =
        {.span = 16, .exponent = 1.5, .smooth = 1.45, .step = 1.3, .rising = 1.15},
    [CURVE_ANY_RISE] = {.span = 4, .exponent = 0.7, .smooth = 0.6, .step = 0.4, .rising = 0.4},
};

// Linear work gets ten times slower or more as its data outgrows the caches, mostly within two
// doublings of the size. So where much memory is in use, growth has to show over a wider span, and
// in every step.
static const struct rule heavy_rule = {
    .span = 200, .exponent = 1.7, .smooth = 1.6, .step = 1.4, .is_strict = true};

bool curve_is_heavy(const struct curve *curve) {
    return curve_top(curve)->resident > curve->base.resident + HEAVY_BYTES;
}

static void lower(struct reading *reading, const struct reading *again) {
    EACH_RESOURCE (kind)
        reading->used[kind] = budget_min(reading->used[kind], again->used[kind]);
    reading->runs += again->runs;
    reading->wall_ns = budget_min(reading->wall_ns, again->wall_ns);
}

static int compare_counts(const void *a, const void *b) {
    return COMPARE(((const struct reading *)a)->count, ((const struct reading *)b)->count);
}

void curve_add(struct curve *curve, const struct reading *reading) {
    if (curve->cutoff.count && reading->count >= curve->cutoff.count)
        return;
    if (reading->verdict != VERDICT_OK) {
        curve->cutoff = *reading;
        while (curve->points.count && curve_top(curve)->count >= reading->count)
            curve->points.count--;
        return;
    }
    struct reading *earlier = reading->count == 1 ? &curve->base : NULL;
    LIST_EACH (point, &curve->points)
        earlier = point->count == reading->count ? point : earlier;
    if (!earlier)
        LIST_ADD(&curve->points, *reading);
    else if (earlier->runs)
        lower(earlier, reading);
    else
        *earlier = *reading;
    LIST_SORT(&curve->points, compare_counts);
}

void curve_free(struct curve *curve) {
    free(curve->points.items);
    *curve = (struct curve){0};
}

uint64_t curve_net(const struct curve *curve, const struct reading *reading, enum resource kind) {
    return budget_subtract(reading->used[kind], curve->base.used[kind]);
}

const struct reading *curve_top(const struct curve *curve) {
    return curve->points.count ? &curve->points.items[curve->points.count - 1] : &curve->base;
}

static struct slope_point point_of(const struct curve *curve, const struct reading *reading,
                                   enum resource kind) {
    return (struct slope_point){(double)budget_max(reading->size - curve->base.size, 1),
                                (double)budget_max(curve_net(curve, reading, kind), 1)};
}

// The exponent from one reading to another.
static double slope_between(const struct curve *curve, const struct reading *low,
                            const struct reading *high, enum resource kind) {
    return slope_fit(
        (struct slope_point[]){point_of(curve, low, kind), point_of(curve, high, kind)}, 2);
}

// Whether a reading's cost stands out from the noise. A slow start-up varies from run to run, and
// that is in every reading of time, so the threshold rises with it.
static bool counts(const struct curve *curve, const struct reading *reading, enum resource kind) {
    double noise = kind == RESOURCE_TIME ? (double)curve->base.used[kind] / 4 : 0;
    return (double)curve_net(curve, reading, kind) >= fmax((double)growth_rules[kind].noise, noise);
}

static bool is_high_enough(const struct curve *curve, const struct reading *reading,
                           enum resource kind) {
    double noise = kind == RESOURCE_TIME ? (double)curve->base.used[kind] * 8 : 0;
    return (double)curve_net(curve, reading, kind) >=
           fmax((double)growth_rules[kind].enough, noise);
}

bool curve_is_high_enough(const struct curve *curve, enum resource kind) {
    return is_high_enough(curve, curve_top(curve), kind);
}

// The slope between two readings that are close in both size and cost is mostly noise.
static bool are_apart(const struct curve *curve, const struct reading *low,
                      const struct reading *high, enum resource kind) {
    struct slope_point a = point_of(curve, low, kind);
    struct slope_point b = point_of(curve, high, kind);
    return b.size >= 1.8 * a.size || b.cost >= 1.8 * a.cost;
}

// Fills the window and its points. Returns whether they span enough.
static bool choose_window(const struct curve *curve, enum resource kind, const struct rule *rule,
                          struct trend *trend, struct slope_point *points) {
    for (size_t i = curve->points.count; i-- && trend->window_count < CURVE_WINDOW_MAX;) {
        const struct reading *reading = &curve->points.items[i];
        size_t count = trend->window_count;
        if (reading->unmeasured >> kind & 1 ||
            (count && !are_apart(curve, reading, trend->window[count - 1], kind)))
            continue;
        if (!counts(curve, reading, kind))
            break;
        points[count] = point_of(curve, reading, kind);
        trend->window[trend->window_count++] = reading;
        if (trend->window_count >= WINDOW_MIN && points->cost >= rule->span * points[count].cost)
            return true;
    }
    return false;
}

static bool is_steep_all_along(const struct slope_point *points, size_t count,
                               const struct rule *rule) {
    double flattest = INFINITY;
    for (size_t i = 0; i + 1 < count; i++) {
        double step = slope_fit(points + i, 2);
        if (step < rule->step || (step + flattest) / 2 < rule->smooth)
            return false;
        flattest = fmin(flattest, step);
    }
    return true;
}

static bool is_even(const struct slope_point *points, size_t count, const struct rule *rule) {
    if (rule->is_strict ? !is_steep_all_along(points, count, rule)
                        : slope_fit(points, 2) < rule->step)
        return false;
    // The curve must stay steep without its steepest step. If that step is a real jump, the
    // remaining steps are too few to go by, unless they are steep beyond doubt.
    double smooth = slope_without_jump(points, count);
    return smooth >= rule->smooth &&
           (smooth >= JUMP_PROOF || slope_fit(points, count) - smooth < JUMP);
}

struct trend curve_trend(const struct curve *curve, enum resource kind) {
    const struct rule *rule = kind == RESOURCE_TIME && curve_is_heavy(curve)
                                  ? &heavy_rule
                                  : &rules[growth_rules[kind].shape];
    struct trend trend = {0};
    struct slope_point points[CURVE_WINDOW_MAX];
    trend.is_known = choose_window(curve, kind, rule, &trend, points) &&
                     is_high_enough(curve, trend.window[0], kind);
    size_t count = trend.window_count;
    if (count < 2)
        return trend;
    double steepness = trend.is_known ? slope_fit(points, count) : 0;
    trend.grows = steepness >= rule->exponent && is_even(points, count, rule) &&
                  (kind != RESOURCE_STACK || curve->cutoff.verdict == VERDICT_STACK);
    trend.is_unclear = kind == RESOURCE_TIME && !trend.grows && steepness >= UNCLEAR &&
                       slope_fit(points, 2) >= rule->step;
    // The exponent that is reported is of n and not of the size. A counter makes later repetitions
    // a little longer, which would blur it.
    for (size_t i = 0; i < count; i++)
        points[i].size = (double)(trend.window[i]->count - 1);
    trend.exponent = slope_fit(points, count);
    if (trend.exponent >= EXPONENTIAL)
        trend.factor =
            pow(points->cost / points[count - 1].cost, 1 / (points->size - points[count - 1].size));
    return trend;
}

unsigned curve_growing(const struct curve *curve) {
    unsigned kinds = 0;
    EACH_RESOURCE (kind)
        kinds |= (unsigned)curve_trend(curve, kind).grows << kind;
    return kinds;
}

// Two steps are looked at, so that one slow run doesn't end the climb.
bool curve_is_rising(const struct curve *curve, enum resource kind) {
    const struct reading *top = curve_top(curve);
    if (!counts(curve, top, kind))
        return false;
    bool is_rising = curve->points.count < 2;
    for (size_t back = 1; back <= 2 && back < curve->points.count; back++)
        is_rising |=
            slope_between(curve, top - back, top, kind) >= rules[growth_rules[kind].shape].rising;
    return is_rising;
}

static uint64_t count_between(uint64_t low, uint64_t high) {
    return high - low > 1 + low / 50 ? (low + high) / 2 : 0;
}

uint64_t curve_missing_count(const struct curve *curve, enum resource kind) {
    const struct reading *lowest = curve->points.items;
    if (curve->points.count && counts(curve, lowest, kind) && lowest->count >= 4)
        return lowest->count / 2;
    uint64_t count = 0;
    double widest = 4;
    LIST_EACH (high, &curve->points) {
        const struct reading *low = high > lowest ? high - 1 : &curve->base;
        double ratio = point_of(curve, high, kind).cost /
                       fmax(point_of(curve, low, kind).cost, (double)growth_rules[kind].noise / 2);
        if (counts(curve, high, kind) && ratio > widest && count_between(low->count, high->count)) {
            widest = ratio;
            count = count_between(low->count, high->count);
        }
    }
    return count;
}

uint64_t curve_count_before_cutoff(const struct curve *curve) {
    return curve->cutoff.count ? count_between(curve_top(curve)->count, curve->cutoff.count) : 0;
}

bool curve_is_leap(const struct curve *curve) {
    enum resource kind = outcome_resource_of(curve->cutoff.verdict);
    const struct reading *top = curve_top(curve);
    // A target that waits a little for each repetition also ends up as a hang, but along a straight
    // line. So a hang is a leap only if that line falls far short of it.
    if (curve->cutoff.verdict == VERDICT_HANG && top->count)
        return budget_subtract(top->wall_ns, curve->base.wall_ns) / top->count *
                   curve->cutoff.count <
               curve->cutoff.wall_ns / 4;
    if (kind == RESOURCES)
        return curve->cutoff.count;
    return !curve_count_before_cutoff(curve) &&
           curve_net(curve, &curve->cutoff, kind) / LEAP >= curve_net(curve, top, kind);
}

double curve_predict(const struct curve *curve, enum resource kind, uint64_t count) {
    struct trend trend = curve_trend(curve, kind);
    if (!trend.window_count)
        return (double)curve_top(curve)->used[kind];
    const struct reading *top = trend.window[0];
    double ratio = trend.factor > 0
                       ? pow(trend.factor, (double)count - (double)top->count)
                       : pow((double)(count - 1) / (double)(top->count - 1), trend.exponent);
    return (double)curve->base.used[kind] + (double)curve_net(curve, top, kind) * ratio;
}
