// From a pattern's curve to a defect.
#include "grow/growth.h"

#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/hash.h"
#include "base/machine.h"
#include "binary/symbols.h"
#include "core/budget.h"
#include "grow/forecast.h"
#include "grow/trim.h"

#define TRIM_COST_NS (8 * UNITS_MS)

// Output has no place of its own, but the run may have been stopped as it wrote.
static char *hot_function(const struct blame *blame, const struct outcome *outcome) {
    const struct frame *inner = blame->place.items;
    if (!inner)
        return outcome_has_place(outcome) ? calls_text(&outcome->evidence->trace) : NULL;
    if (inner->name)
        return memory_format("%s (%s)", inner->name,
                             files_base_name(inner->file ? inner->file : inner->module));
    const char *named = NULL;
    LIST_EACH (frame, &blame->paths.items->frames)
        named = named ? named : frame->name;
    return memory_format("%s+0x%" PRIx64 "%s%s", files_base_name(inner->module),
                         inner->symbol->function_start, named ? ", under " : "",
                         named ? named : "");
}

void growth_adopt(struct growth *growth, const struct outcome *outcome,
                  const struct target *target) {
    outcome_free(&growth->outcome);
    finding_free(growth->finding);
    growth->outcome = *outcome;
    growth->finding = finding_of(outcome, &target->budget.settings);
    FREED char *hot = hot_function(&growth->finding->blame, outcome);
    growth->hot = hot ? memory_intern(hot) : growth->hot;
}

// A pattern's file may be saved again in other ways, so its mark is made from what it means.
void growth_mark(const struct growth *growth) {
    finding_set_input(growth->finding, growth->path);
    growth->finding->marks[MARK_PATTERN] = hash_id(pattern_hash(&growth->pattern));
    if (!growth->input_count)
        growth->finding->marks[MARK_CONTENT] = NULL;
}

// Chooses which of the resources that grow is reported. One that the pattern's file names comes
// first. Output and depth come next, because they explain the time that goes with them. Between
// bytes and time, it is the one whose budget breaks at the smaller n.
static enum resource choose_kind(const struct growth *growth, const struct settings *settings,
                                 unsigned kinds) {
    EACH_RESOURCE (kind)
        if (kinds >> kind & 1 && growth->pattern.resource &&
            !strcmp(growth->pattern.resource, resources[kind].verdict))
            return kind;
    enum resource best = RESOURCES;
    uint64_t least = 0;
    EACH_RESOURCE (kind) {
        if (!(kinds >> kind & 1))
            continue;
        uint64_t count =
            resources[kind].is_optional
                ? 0
                : forecast_count(&growth->curve, &growth->pattern, settings, kind, 1) - 1;
        if (best == RESOURCES || count < least) {
            best = kind;
            least = count;
        }
    }
    return best;
}

bool growth_judge(struct growth *growth, const struct settings *settings, unsigned kinds) {
    growth->kind = choose_kind(growth, settings, curve_growing(&growth->curve) & kinds);
    return growth->kind < RESOURCES ||
           (curve_is_leap(&growth->curve) &&
            (kinds >> outcome_resource_of(growth->curve.cutoff.verdict) & 1));
}

// For time, the limit comes early, so that most of the run is sampled.
bool growth_name(struct runner *runner, struct growth *growth) {
    const struct curve *curve = &growth->curve;
    enum resource kind = growth->kind == RESOURCE_STACK ? RESOURCES : growth->kind;
    const struct reading *reading = kind < RESOURCES ? curve_top(curve) : &curve->cutoff;
    uint64_t limit =
        kind < RESOURCES ? curve->base.used[kind] + curve_net(curve, reading, kind) / 3 : 0;
    uint64_t count = reading->count;
    if (growth->kind == RESOURCE_STACK)
        count = budget_min(2 * count, pattern_count_max(&growth->pattern, PATTERN_INPUT_MAX));
    if (kind == RESOURCES && curve->cutoff.verdict == VERDICT_TIME) {
        kind = RESOURCE_TIME;
        limit = curve->cutoff.used[kind] / 8;
    }
    struct outcome outcome;
    if (!runner_provoke(runner, &growth->pattern, count, kind, limit, &outcome) ||
        outcome.verdict == VERDICT_OK)
        return false;
    growth_adopt(growth, &outcome, runner->original);
    return true;
}

struct shrinking {
    struct runner *runner;
    const struct growth *original;
    unsigned kinds;
    size_t size;
    uint64_t deadline_ns;
    bool is_careful; // each step is checked to be the same defect
};

// A shorter pattern may cost so much more that another resource stops the run first.
static struct screening screen(const struct shrinking *shrinking, const struct pattern *pattern) {
    struct screening screening =
        sizes_screen(shrinking->runner, pattern, shrinking->size, shrinking->kinds);
    if (!screening.kinds && outcome_resource_of(screening.verdict) < RESOURCES)
        return sizes_screen(shrinking->runner, pattern, shrinking->size / 4, shrinking->kinds);
    return screening;
}

// Fills `growth`, which has only its pattern.
static bool shows_defect(const struct shrinking *shrinking, struct growth *growth) {
    struct runner *runner = shrinking->runner;
    struct screening screening = screen(shrinking, &growth->pattern);
    // A screening ends below a cutoff, and a flat curve wouldn't climb back to it from there.
    if (screening.count && shrinking->original->kind == RESOURCES)
        screening.count = budget_max(pattern_count_adding(&growth->pattern, shrinking->size), 1);
    return screening.count &&
           sizes_climb(runner, &growth->pattern, &screening, shrinking->kinds, &growth->curve) &&
           growth_judge(growth, &runner->original->budget.settings, shrinking->kinds) &&
           growth->kind == shrinking->original->kind && growth_name(runner, growth);
}

// The second screening is against noise, which would otherwise spoil a pattern now and then.
static enum shrink_answer test_shorter(void *context, const struct pattern *pattern) {
    const struct shrinking *shrinking = context;
    if (runner_is_over(shrinking->runner) || machine_now_ns() > shrinking->deadline_ns)
        return SHRINK_STOP;
    for (int i = 0; i < (shrinking->original->kind == RESOURCE_TIME ? 2 : 1); i++)
        if (!screen(shrinking, pattern).kinds)
            return SHRINK_REJECTED;
    struct growth growth = {.pattern = pattern_copy(pattern)};
    bool is_same =
        !shrinking->is_careful || (shows_defect(shrinking, &growth) &&
                                   shrinking->original->finding->id == growth.finding->id);
    growth_free(&growth);
    return is_same ? SHRINK_ACCEPTED : SHRINK_REJECTED;
}

// The least size at which the growth is plain to see.
static size_t size_for_shrinking(const struct growth *growth) {
    const struct curve *curve = &growth->curve;
    const struct reading *reading = &curve->cutoff;
    if (growth->kind < RESOURCES) {
        struct trend trend = curve_trend(curve, growth->kind);
        size_t i = trend.factor > 0                ? 0
                   : growth->kind == RESOURCE_TIME ? trend.window_count - 1
                                                   : 1;
        while (i && growth->kind == RESOURCE_TIME &&
               curve_net(curve, trend.window[i], RESOURCE_TIME) <
                   TRIM_COST_NS + 2 * curve->base.used[RESOURCE_TIME])
            i--;
        reading = trend.window[i];
    }
    return reading->size - pattern_size(&growth->pattern, 0);
}

bool growth_shrink(struct runner *runner, const struct growth *growth, bool is_careful,
                   uint64_t duration_ns, struct growth *shorter) {
    enum resource kind =
        growth->kind < RESOURCES ? growth->kind : outcome_resource_of(growth->curve.cutoff.verdict);
    struct shrinking shrinking = {
        runner,    growth, 1U << kind, size_for_shrinking(growth), machine_now_ns() + duration_ns,
        is_careful};
    *shorter = (struct growth){.pattern = trim(&growth->pattern, test_shorter, &shrinking),
                               .measured_ms = growth->measured_ms};
    if (pattern_hash(&shorter->pattern) != pattern_hash(&growth->pattern) &&
        shows_defect(&shrinking, shorter))
        return true;
    growth_free(shorter);
    return false;
}

void growth_free(struct growth *growth) {
    pattern_free(&growth->pattern);
    curve_free(&growth->curve);
    outcome_free(&growth->outcome);
    finding_free(growth->finding);
    target_free(&growth->judge);
    free(growth->path);
    free(growth->pattern_path);
    *growth = (struct growth){0};
}
