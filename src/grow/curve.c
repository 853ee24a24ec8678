// What a pattern costs at several sizes, and whether that shows growth.
#include "grow/curve.h"

#include "core/budget.h"
#include "core/slope.h"

#define RISING 1.15 // the exponent that is worth following, and the one for a stack
#define RISING_STACK 0.4

#define MEMBERS(...) __VA_ARGS__
const struct growth_rule growth_rules[RESOURCES] = {
#define RESOURCE(name, gauge, tracer_gauge, blamer, growth, ...) {MEMBERS growth},
#include "core/resources.def"
};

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

const struct reading *curve_at_most(const struct curve *curve, uint64_t count) {
    const struct reading *found = &curve->base;
    LIST_EACH (point, &curve->points)
        found = point->count <= count ? point : found;
    return found;
}

const struct reading *curve_at(const struct curve *curve, uint64_t count) {
    const struct reading *found = curve_at_most(curve, count);
    return found->count == count ? found : NULL;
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

// A slow start-up varies from run to run, and
// that is in every reading of time, so the threshold rises with it.
bool curve_stands_out(const struct curve *curve, const struct reading *reading,
                      enum resource kind) {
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

// The three largest must stand out from the noise. If the fourth doesn't, the base takes its place.
struct window curve_window(const struct curve *curve, enum resource kind) {
    struct window window = {.readings = {&curve->base}};
    int missing = TREND_POINTS;
    for (size_t i = curve->points.count; i-- && missing;) {
        const struct reading *reading = &curve->points.items[i];
        if (reading->unmeasured >> kind & 1 ||
            (missing < TREND_POINTS && !are_apart(curve, reading, window.readings[missing], kind)))
            continue;
        if (!curve_stands_out(curve, reading, kind))
            break;
        window.readings[--missing] = reading;
    }
    window.is_known =
        missing <= 1 && is_high_enough(curve, window.readings[TREND_POINTS - 1], kind);
    for (int i = 0; window.is_known && i < TREND_POINTS; i++) {
        window.series.counts[i] = (double)window.readings[i]->count;
        window.series.costs[i] = (double)window.readings[i]->used[kind];
    }
    return window;
}

bool curve_grows(const struct curve *curve, enum resource kind) {
    if (growth_rules[kind].shape == CURVE_ANY_RISE)
        return outcome_resource_of(curve->cutoff.verdict) == kind;
    struct window window = curve_window(curve, kind);
    return window.is_known && trend_grows(&window.series);
}

// Rises magnify noise, so the order of a time is taken from the costs themselves. Noise also hides
// the difference between an exponential and a high power, of which only the first is likely.
struct order curve_order(const struct curve *curve, enum resource kind) {
    struct window window = curve_window(curve, kind);
    struct order order = window.is_known ? trend_order(&window.series) : (struct order){0};
    if (growth_rules[kind].shape != CURVE_SUPER_LINEAR_AND_NOISY)
        return order;
    if (order.factor > 0 || (order.exponent > TREND_POWER_MOST && curve->cutoff.count &&
                             2 * window.readings[1]->count > window.readings[3]->count)) {
        struct slope_point low = point_of(curve, window.readings[1], kind);
        struct slope_point high = point_of(curve, window.readings[3], kind);
        double span = window.series.counts[3] - window.series.counts[1];
        return (struct order){.factor = pow(high.cost / low.cost, 1 / span)};
    }
    return (struct order){.exponent = fmax(curve_exponent(curve, kind), TREND_EXPONENT)};
}

double curve_exponent(const struct curve *curve, enum resource kind) {
    const struct reading *top = curve_top(curve);
    const struct reading *low = curve_at_most(curve, top->count / 4);
    if (!curve_stands_out(curve, top, kind) || top == low)
        return 0;
    return log((double)curve_net(curve, top, kind) /
               (double)budget_max(curve_net(curve, low, kind), growth_rules[kind].noise)) /
           log((double)top->count / (double)low->count);
}

bool curve_waits_long(const struct curve *curve) {
    const struct reading *top = curve_top(curve);
    return budget_subtract(top->wall_ns, curve->base.wall_ns + 4 * top->used[RESOURCE_TIME]) >=
           UNITS_SECOND / 2;
}

unsigned curve_growing(const struct curve *curve) {
    unsigned kinds = 0;
    EACH_RESOURCE (kind)
        kinds |= (unsigned)curve_grows(curve, kind) << kind;
    return kinds;
}

// Two steps are looked at, so that one slow run doesn't end the climb.
bool curve_is_rising(const struct curve *curve, enum resource kind) {
    const struct reading *top = curve_top(curve);
    if (!curve_stands_out(curve, top, kind))
        return false;
    bool is_rising = curve->points.count < 2;
    for (size_t back = 1; back <= 2 && back < curve->points.count; back++)
        is_rising |= slope_between(curve, top - back, top, kind) >=
                     (growth_rules[kind].shape == CURVE_ANY_RISE ? RISING_STACK : RISING);
    return is_rising;
}

uint64_t curve_count_between(uint64_t low, uint64_t high) {
    return high - low > 1 + low / 50 ? (low + high) / 2 : 0;
}

uint64_t curve_missing_count(const struct curve *curve, enum resource kind) {
    const struct reading *lowest = curve->points.items;
    if (curve->points.count && curve_stands_out(curve, lowest, kind) && lowest->count >= 4)
        return lowest->count / 2;
    uint64_t count = 0;
    double widest = 4;
    LIST_EACH (high, &curve->points) {
        const struct reading *low = high > lowest ? high - 1 : &curve->base;
        double ratio = point_of(curve, high, kind).cost /
                       fmax(point_of(curve, low, kind).cost, (double)growth_rules[kind].noise / 2);
        if (curve_stands_out(curve, high, kind) && ratio > widest &&
            curve_count_between(low->count, high->count)) {
            widest = ratio;
            count = curve_count_between(low->count, high->count);
        }
    }
    return count;
}

uint64_t curve_count_before_cutoff(const struct curve *curve) {
    return curve->cutoff.count ? curve_count_between(curve_top(curve)->count, curve->cutoff.count)
                               : 0;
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
           curve_net(curve, &curve->cutoff, kind) / CURVE_LEAP >= curve_net(curve, top, kind);
}

bool curve_has_defect(const struct curve *curve, unsigned kinds) {
    return (curve_growing(curve) & kinds) ||
           (curve_is_leap(curve) && kinds >> outcome_resource_of(curve->cutoff.verdict) & 1);
}

double curve_predict(const struct curve *curve, enum resource kind, struct order order,
                     uint64_t count) {
    const struct reading *top = curve_top(curve);
    return (double)curve->base.used[kind] +
           (double)curve_net(curve, top, kind) *
               trend_scale(order, (double)top->count, (double)count);
}
