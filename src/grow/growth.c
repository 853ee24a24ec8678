// A pattern that is suspected to grow.
#include "grow/growth.h"

#include "base/hash.h"
#include "core/budget.h"
#include "grow/trim.h"

#define TRIM_COST_NS (8 * UNITS_MS)

// A pattern's file may be saved again in other ways, so its mark is made from what it means.
void growth_mark(const struct growth *growth) {
    for (struct finding *finding = growth->finding; finding; finding = finding->next) {
        const char *path = finding == growth->finding ? growth->path : growth->pattern_path;
        for (struct finding *each = finding; each; each = each->alias) {
            finding_set_input(each, path);
            each->marks[MARK_PATTERN] = hash_id(pattern_hash(&growth->pattern));
            if (!growth->input_count || finding != growth->finding)
                each->marks[MARK_CONTENT] = NULL;
        }
    }
}

// Time is the last choice, because it is noisy, and because the others may explain it.
bool growth_suspect(struct growth *growth, unsigned kinds) {
    unsigned growing = curve_growing(&growth->curve) & kinds;
    growth->kind = RESOURCES;
    EACH_RESOURCE (kind)
        if (growing >> kind & 1 && (kind != RESOURCE_TIME || growth->kind == RESOURCES))
            growth->kind = kind;
    return curve_has_defect(&growth->curve, kinds);
}

static struct finding *provoke(struct runner *runner, const struct growth *growth, uint64_t count,
                               enum resource kind, uint64_t limit) {
    struct outcome outcome;
    if (!runner_provoke(runner, &growth->pattern, count, kind, limit, &outcome))
        return NULL;
    bool is_wanted = kind == RESOURCES ? outcome.verdict != VERDICT_OK
                                       : outcome.verdict == outcome_verdict_for(kind);
    struct finding *finding =
        is_wanted ? finding_of(&outcome, &runner->original->budget.settings) : NULL;
    outcome_free(&outcome);
    return finding;
}

// The limit comes early, so that most of a run's time is sampled.
struct finding *growth_provoke(struct runner *runner, const struct growth *growth,
                               enum resource kind, const struct reading *reading) {
    uint64_t net = curve_net(&growth->curve, reading, kind);
    struct finding *finding = provoke(runner, growth, reading->count, kind, net / 3);
    if (kind != RESOURCE_TIME || !finding || !finding->doubt || !finding->blame.place.count ||
        !frame_is_of_script(finding->blame.place.items))
        return finding;
    // A script's top level may have the blame only because loading took much of so short a run.
    uint64_t most = pattern_count_max(&growth->pattern, PATTERN_INPUT_MAX);
    struct finding *longer =
        provoke(runner, growth, budget_min(4 * reading->count, most), kind, net);
    finding_free(longer ? finding : NULL);
    return longer ? longer : finding;
}

struct finding *growth_provoke_failure(struct runner *runner, const struct growth *growth) {
    const struct reading *cutoff = &growth->curve.cutoff;
    uint64_t most = pattern_count_max(&growth->pattern, PATTERN_INPUT_MAX);
    if (cutoff->verdict == VERDICT_TIME)
        return provoke(runner, growth, cutoff->count, RESOURCE_TIME,
                       cutoff->used[RESOURCE_TIME] / 8);
    return provoke(runner, growth,
                   budget_min(cutoff->count * (cutoff->verdict == VERDICT_STACK ? 2 : 1), most),
                   RESOURCES, 0);
}

bool growth_name(struct runner *runner, struct growth *growth) {
    finding_free(growth->finding);
    growth->finding = growth->kind == RESOURCE_STACK || growth->kind == RESOURCES
                          ? growth_provoke_failure(runner, growth)
                          : growth_provoke(runner, growth, growth->kind, curve_top(&growth->curve));
    return growth->finding;
}

// A stack that grows was followed until it ran out, so the depth at the cutoff is a limit too.
uint64_t growth_count_for(const struct growth *growth, enum resource kind, struct order order,
                          double share) {
    const struct curve *curve = &growth->curve;
    uint64_t most = pattern_count_max(&growth->pattern, PATTERN_INPUT_MAX);
    uint64_t room = kind == RESOURCE_STACK
                        ? budget_max(curve->cutoff.used[kind], curve_top(curve)->used[kind])
                        : BUDGET_NONE;
    for (uint64_t count = 1; count <= most; count += 1 + count / 64) {
        uint64_t allowed = resource_allowed(&growth->judge.budget.settings, kind,
                                            pattern_size(&growth->pattern, count));
        if (curve_predict(curve, kind, order, count) >= share * (double)budget_min(allowed, room))
            return count;
    }
    return 0;
}

struct shrinking {
    struct runner *runner;
    const struct growth *original;
    unsigned kinds;
    size_t size;
    uint64_t deadline_ns; // by the runner's busy_ns
    bool is_careful;      // each step is checked to be the same defect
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
           growth_suspect(growth, shrinking->kinds) && growth->kind == shrinking->original->kind &&
           growth_name(runner, growth);
}

// The second screening is against noise, which would otherwise spoil a pattern now and then.
static enum shrink_answer test_shorter(void *context, const struct pattern *pattern) {
    struct shrinking *shrinking = context;
    if (runner_is_over(shrinking->runner) || shrinking->runner->busy_ns > shrinking->deadline_ns)
        return SHRINK_STOP;
    for (int i = 0; i < (shrinking->original->kind == RESOURCE_TIME ? 2 : 1); i++) {
        struct screening screening = screen(shrinking, pattern);
        if (!screening.kinds)
            return SHRINK_REJECTED;
        // A shorter pattern costs more for its size, and the time is better spent on further tries.
        size_t shown = pattern_size(pattern, screening.count) - pattern_size(pattern, 0);
        if (shrinking->original->kind == RESOURCE_TIME && shown <= shrinking->size / 2)
            shrinking->size = shown;
    }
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
    struct window window = curve_window(curve, growth->kind < RESOURCES ? growth->kind : 0);
    if (growth->kind < RESOURCES && window.is_known) {
        bool is_time = growth->kind == RESOURCE_TIME;
        int i = curve_order(curve, growth->kind).factor > 0 ? TREND_POINTS - 1
                : is_time                                   ? 1
                                                            : TREND_POINTS - 2;
        while (i < TREND_POINTS - 1 && is_time &&
               curve_net(curve, window.readings[i], RESOURCE_TIME) <
                   TRIM_COST_NS + 2 * curve->base.used[RESOURCE_TIME])
            i++;
        reading = window.readings[i];
    }
    return reading->size - pattern_size(&growth->pattern, 0);
}

bool growth_shrink(struct runner *runner, const struct growth *growth, bool is_careful,
                   uint64_t duration_ns, struct growth *shorter) {
    enum resource kind =
        growth->kind < RESOURCES ? growth->kind : outcome_resource_of(growth->curve.cutoff.verdict);
    struct shrinking shrinking = {
        runner,    growth, 1U << kind, size_for_shrinking(growth), runner->busy_ns + duration_ns,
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
    finding_free_all(growth->finding);
    target_free(&growth->judge);
    free(growth->path);
    free(growth->pattern_path);
    *growth = (struct growth){0};
}
