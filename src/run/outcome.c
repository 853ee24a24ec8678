// What one execution of a target came to.
#include "run/outcome.h"

#include <math.h>
#include <string.h>
#include <sys/wait.h>

#include "base/quote.h"
#include "core/budget.h"
#include "core/message.h"

#define MARGIN_MAX (64 * UINT64_C(1024)) // bytes

const char *outcome_verdict_name(enum verdict verdict) {
    enum resource kind = outcome_resource_of(verdict);
    return kind < RESOURCES           ? resources[kind].verdict
           : verdict == VERDICT_OK    ? "ok"
           : verdict == VERDICT_HANG  ? "hang"
           : verdict == VERDICT_CRASH ? "crash"
                                      : "nondeterministic";
}

enum verdict outcome_verdict_named(const char *name) {
    enum verdict verdict = VERDICT_OK;
    while (verdict < VERDICTS && strcasecmp(name, outcome_verdict_name(verdict)) != 0)
        verdict++;
    return verdict;
}

static const char *crash_type(const struct outcome *outcome) {
    if (outcome->evidence->sanitizer_error[0])
        return memory_intern(outcome->evidence->sanitizer_error);
    const char *name = sigabbrev_np(outcome->evidence->signal);
    FREED char *type = !outcome->evidence->signal
                           ? memory_format("exit-status-%d", WEXITSTATUS(outcome->status))
                       : name ? memory_format("SIG%s", name)
                              : memory_format("signal-%d", outcome->evidence->signal);
    return memory_intern(type);
}

const char *outcome_label(const struct outcome *outcome) {
    return outcome->unjudged ? OUTCOME_UNJUDGED : outcome_verdict_name(outcome->verdict);
}

const char *outcome_type(const struct outcome *outcome) {
    if (outcome_breaks_budget(outcome))
        return resources[outcome_resource_of(outcome->verdict)].type;
    if (outcome->verdict != VERDICT_CRASH)
        return outcome_verdict_name(outcome->verdict);
    return outcome->evidence->is_overflow ? OUTCOME_OVERFLOW_TYPE : crash_type(outcome);
}

bool outcome_has_place(const struct outcome *outcome) {
    return outcome->evidence && outcome->evidence->trace.frames.count &&
           !(outcome->evidence->finding.notes & RECORD_NOTE_AT_END);
}

bool outcome_is_too_deep(const struct outcome *outcome) {
    return outcome_has_place(outcome) && !outcome->evidence->finding.of_call &&
           !outcome->evidence->native &&
           (outcome->verdict == VERDICT_STACK ||
            !strcmp(outcome_type(outcome), OUTCOME_OVERFLOW_TYPE));
}

char *outcome_headline(const struct outcome *outcome, const struct settings *settings) {
    const struct evidence *evidence = outcome->evidence;
    char buffer[1024];
    struct text text = TEXT_IN(buffer);
    if (outcome_breaks_budget(outcome)) {
        message_add_headline(&text, &evidence->finding, &evidence->input, settings);
        return quote_printable(buffer);
    }
    switch (outcome->verdict) {
    case VERDICT_HANG:
        return memory_format("hang: still running after %s of wall time (time budget %s)",
                             units_duration(evidence->waited_ns).text,
                             units_duration(outcome->allowed[RESOURCE_TIME]).text);
    case VERDICT_CRASH:
        text_format(&text, "crash: %s", outcome_type(outcome));
        return quote_printable(buffer);
    case VERDICT_STATUS_DIFFERS:
        return memory_string("the exit status differed between two runs");
    case VERDICT_OUTPUT_DIFFERS:
        return memory_string("stdout differed between two runs");
    case VERDICT_BOTH_DIFFER:
        return memory_string("the exit status and stdout differed between two runs");
    default:
        return memory_string("within budget");
    }
}

char *outcome_headline_and_reach(const struct outcome *outcome, const struct settings *settings) {
    FREED char *headline = outcome_headline(outcome, settings);
    enum resource kind = outcome_resource_of(outcome->verdict);
    if (kind == RESOURCES || outcome->used[kind] / 51 * 50 <= outcome->evidence->finding.used)
        return memory_string(headline);
    return memory_format("%s, and went on to %s", headline,
                         resource_format_used(kind, outcome->used[kind]).text);
}

double outcome_share_of(const struct outcome *outcome, enum resource kind) {
    uint64_t allowed = outcome->allowed[kind];
    return allowed == BUDGET_NONE ? 0
                                  : (double)outcome->used[kind] / (double)budget_max(allowed, 1);
}

double outcome_share(const struct outcome *outcome) {
    double most = 0;
    EACH_RESOURCE (kind)
        most = fmax(most, outcome_share_of(outcome, kind));
    return most;
}

bool outcome_has_margin(const struct outcome *outcome) {
    enum resource kind = outcome_resource_of(outcome->verdict);
    if (kind == RESOURCES)
        return true;
    uint64_t allowed = outcome->allowed[kind];
    uint64_t margin = kind == RESOURCE_TIME ? allowed / 5 * 4 : budget_min(allowed / 8, MARGIN_MAX);
    return outcome->used[kind] >= budget_add(allowed, margin);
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

size_t outcome_count_unjudged(const result_list *results) {
    size_t count = 0;
    LIST_EACH (result, results)
        count += result->outcome.unjudged != NULL;
    return count;
}

size_t outcome_count_findings(const result_list *results) {
    size_t count = 0;
    LIST_EACH (result, results)
        count += result->outcome.verdict != VERDICT_OK;
    return count;
}

static void free_evidence(struct evidence *evidence) {
    if (!evidence)
        return;
    free(evidence->trace.frames.items);
    LIST_EACH (site, &evidence->sites)
        free(site->trace.frames.items);
    LIST_EACH (sample, &evidence->script_samples)
        free(sample->trace.frames.items);
    LIST_EACH (sample, &evidence->samples)
        free(sample->frames.items);
    LIST_EACH (stack, &evidence->burst)
        free(stack->trace.frames.items);
    free(evidence->burst.items);
    free(evidence->sites.items);
    free(evidence->script_samples.items);
    free(evidence->samples.items);
    free_evidence(evidence->native);
    free(evidence);
}

void outcome_free(struct outcome *outcome) {
    if (outcome->next)
        outcome_free(outcome->next);
    free(outcome->next);
    outcome->next = NULL;
    free(outcome->edges);
    outcome->edges = NULL;
    free_evidence(outcome->evidence);
    outcome->evidence = NULL;
}

void outcome_free_results(result_list *results) {
    LIST_EACH (result, results) {
        free(result->path);
        free(result->growth);
        outcome_free(&result->outcome);
    }
    free(results->items);
    *results = (result_list){0};
}
