// Says of an input that breaks the budget whether it is endless, super-linear or only costly.
#include "grow/explain.h"

#include "base/files.h"
#include "core/budget.h"
#include "grow/check.h"
#include "grow/repetition.h"

#define ENDLESS_NS (10 * UNITS_SECOND)
#define ENDLESS_ALLOWANCES 20

bool explain_is_repetition(const char *path) {
    size_t size;
    struct pattern pattern = {0};
    FREED char *data = files_read(path, PATTERN_INPUT_MAX, &size);
    bool is_repetition = data && repetition_find(data, size, &pattern);
    pattern_free(&pattern);
    return is_repetition;
}

static char *describe_growth(const struct explanation *explanation) {
    const struct growth *growth = &explanation->growth;
    const char *steps = NULL;
    for (const struct finding *finding = growth->finding; finding; finding = finding->next)
        steps = steps ? steps : finding->steps;
    if (explanation->count)
        return memory_format("super-linear: %s", growth->text);
    return memory_format("super-linear: over the input's first n bytes, %s%s%s", growth->text,
                         steps ? "; " : "", steps ? steps : "");
}

// No run can prove that it would never end, so it gets many times its allowance.
static char *describe_rest(struct runner *runner, const struct result *result,
                           const struct explanation *explanation, const struct pattern *whole) {
    const struct growth *growth = &explanation->growth;
    const struct outcome *outcome = &result->outcome;
    bool is_linear = !growth->finding && !growth->unjudged;
    uint64_t limit_ns = budget_max(
        ENDLESS_NS, budget_multiply(outcome->allowed[RESOURCE_TIME], ENDLESS_ALLOWANCES));
    struct reading reading = {.verdict = outcome->verdict};
    if (outcome->verdict == VERDICT_TIME &&
        !runner_read(runner, whole, whole->pieces.items->length, limit_ns, &reading))
        return NULL;
    if (reading.verdict == VERDICT_HANG)
        return memory_string("endless: it waits, and does no work");
    if (reading.verdict == VERDICT_TIME && !(is_linear && explanation->count))
        return memory_format("endless: it is still running after %s",
                             units_duration(reading.used[RESOURCE_TIME]).text);
    if (growth->finding && explanation->count)
        return describe_growth(explanation);
    if (growth->unjudged && !growth->finding)
        return memory_format("can't tell: %s", growth->unjudged);
    FREED char *end = reading.verdict == VERDICT_OK
                          ? memory_format("it ends after %s, and ",
                                          units_duration(reading.used[RESOURCE_TIME]).text)
                          : memory_string("");
    return memory_format("only costly: %s%s", end,
                         is_linear
                             ? "its cost grows no faster than its size"
                             : "its cost comes all at once, and doesn't build up with its size");
}

bool explain_finding(struct runner *runner, const struct result *result, const char *extension,
                     struct explanation *explanation) {
    *explanation = (struct explanation){0};
    struct growth *growth = &explanation->growth;
    size_t size;
    FREED char *data = files_read(result->path, PATTERN_INPUT_MAX, &size);
    if (!data || !size)
        return data;
    struct pattern whole = {.extension = extension, .is_cut = true};
    pattern_add_text(&whole, 0, data, size);
    explanation->count = repetition_find(data, size, &growth->pattern);
    if (!explanation->count)
        growth->pattern = pattern_copy(&whole);
    growth->pattern.extension = extension;
    growth->least_count = explanation->count ? explanation->count : size;
    bool has_cost =
        outcome_breaks_budget(&result->outcome) || result->outcome.verdict == VERDICT_HANG;
    FREED char *nature = NULL;
    if ((explanation->count || has_cost) &&
        check_pattern(runner, growth, SIZES_ANY, CHECK_TO_CONFIRM)) {
        EACH_RESOURCE (kind)
            explanation->grows |= kind != RESOURCE_STACK && order_is_set(growth->orders[kind]);
        if (has_cost && result->outcome.verdict != VERDICT_STACK)
            nature = explanation->grows ? describe_growth(explanation)
                                        : describe_rest(runner, result, explanation, &whole);
    }
    explanation->nature = nature ? memory_intern(nature) : NULL;
    pattern_free(&whole);
    return !runner_is_over(runner);
}
