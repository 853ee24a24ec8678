// What one execution of a target came to.
#include "analysis/outcome.h"

#include <string.h>

#include "core/budget.h"
#include "core/message.h"

const char *outcome_verdict_name(enum verdict verdict) {
    static const char *const names[] = {"ok", "allocation", "time", "hang", "crash"};
    return verdict <= VERDICT_CRASH ? names[verdict] : "nondeterministic";
}

const char *outcome_type(const struct outcome *outcome) {
    if (outcome->verdict == VERDICT_BYTES || outcome->verdict == VERDICT_TIME)
        return message_type(outcome->verdict == VERDICT_BYTES ? RECORD_BYTES : RECORD_TIME);
    if (outcome->verdict != VERDICT_CRASH)
        return outcome_verdict_name(outcome->verdict);
    if (outcome->evidence->sanitizer_error[0])
        return memory_intern(outcome->evidence->sanitizer_error);
    const char *name = sigabbrev_np(outcome->evidence->signal);
    FREED char *type =
        name ? memory_format("SIG%s", name) : memory_format("signal-%d", outcome->evidence->signal);
    return memory_intern(type);
}

double outcome_share_of(const struct outcome *outcome, enum record_kind kind) {
    uint64_t allowed = outcome->allowed[kind];
    return allowed == BUDGET_NONE ? 0
                                  : (double)outcome->used[kind] / (double)budget_max(allowed, 1);
}

double outcome_share(const struct outcome *outcome) {
    double bytes = outcome_share_of(outcome, RECORD_BYTES);
    double time = outcome_share_of(outcome, RECORD_TIME);
    return bytes > time ? bytes : time;
}

int outcome_compare_paths(const void *a, const void *b) {
    return strcmp(((const struct result *)a)->path, ((const struct result *)b)->path);
}

int outcome_compare_worst_first(const void *a, const void *b) {
    const struct result *first = a;
    const struct result *second = b;
    int order =
        COMPARE(second->outcome.verdict != VERDICT_OK, first->outcome.verdict != VERDICT_OK);
    if (!order)
        order = COMPARE(outcome_share(&second->outcome), outcome_share(&first->outcome));
    return order ? order : strcmp(first->path, second->path);
}

size_t outcome_count_findings(const result_list *results) {
    size_t count = 0;
    LIST_EACH (result, results)
        count += result->outcome.verdict != VERDICT_OK;
    return count;
}

void outcome_free(struct outcome *outcome) {
    free(outcome->edges);
    outcome->edges = NULL;
    struct evidence *evidence = outcome->evidence;
    if (!evidence)
        return;
    free(evidence->trace.frames.items);
    LIST_EACH (site, &evidence->sites)
        free(site->trace.frames.items);
    LIST_EACH (sample, &evidence->samples)
        free(sample->frames.items);
    free(evidence->sites.items);
    free(evidence->samples.items);
    free(evidence);
    outcome->evidence = NULL;
}

void outcome_free_results(result_list *results) {
    LIST_EACH (result, results) {
        free(result->path);
        outcome_free(&result->outcome);
    }
    free(results->items);
    *results = (result_list){0};
}
