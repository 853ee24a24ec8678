// The C API's budgets: measure, check, require, and marked executions.
#include "api/api.h"

#include "api/full_scope.h"
#include "core/budget.h"
#include "core/message.h"
#include "engines/marks.h"
#include "process/config.h"
#include "process/output.h"
#include "report/trip.h"

static bool can_count;

void api_start(void) {
    can_count = true;
    scope_start();
}

static void insist_on_counting(void) {
    if (!can_count)
        output_abort("bytes can't be counted, because another malloc comes before this library's; "
                     "link the executable itself with -lfuzzbudget, ahead of any allocator");
}

fuzzbudget_cost fuzzbudget_allowance(const fuzzbudget_budget *budget, size_t input_size) {
    return (fuzzbudget_cost){budget_bytes(budget->bytes, budget->bytes_per_input_byte, input_size),
                             budget_time_ns(budget->time_ns, budget->time_per_mib_ns, input_size)};
}

fuzzbudget_cost fuzzbudget_measure(void (*fn)(void *), void *context) {
    insist_on_counting();
    uint64_t used[RESOURCES];
    scope_run(NULL, fn, context, used);
    return (fuzzbudget_cost){used[RESOURCE_BYTES], used[RESOURCE_TIME]};
}

static fuzzbudget_full_cost full_cost_of(const uint64_t amounts[RESOURCES]) {
    return (fuzzbudget_full_cost){amounts[RESOURCE_BYTES], amounts[RESOURCE_TIME],
                                  amounts[RESOURCE_WRITTEN], amounts[RESOURCE_STACK]};
}

fuzzbudget_full_cost fuzzbudget_measure_full(void (*fn)(void *), void *context) {
    insist_on_counting();
    uint64_t used[RESOURCES];
    full_scope_run(~0U, NULL, fn, context, used);
    return full_cost_of(used);
}

struct trial {
    struct scope_limits limits;
    uint64_t used[RESOURCES];
    unsigned runs;
};

static bool misses_by(const struct trial *trial, unsigned factor) {
    EACH_RESOURCE (kind)
        if (trial->used[kind] > trial->limits.allowed[kind] &&
            trial->used[kind] >= budget_multiply(trial->limits.allowed[kind], factor))
            return true;
    return false;
}

static struct trial trial_of(const fuzzbudget_full_budget *budget, size_t input_size) {
    fuzzbudget_cost base = fuzzbudget_allowance(&budget->base, input_size);
    uint64_t written = budget_bytes(budget->written, budget->written_per_input_byte, input_size);
    return (struct trial){.limits = {budget->base.what ? budget->base.what : config->what,
                                     input_size,
                                     {base.bytes, base.time_ns, written, budget->stack},
                                     BUDGET_CLEAR_MISS}};
}

static struct trial base_trial_of(const fuzzbudget_budget *budget, size_t input_size) {
    return trial_of(&(fuzzbudget_full_budget){*budget, BUDGET_NONE, 0, BUDGET_NONE}, input_size);
}

// A near miss may be noise, so it is run once more. The first run is stopped only at a clear miss.
// The second is stopped at the budget itself, so that the report's stack shows the culprit.
static bool passes(struct trial *trial, void (*fn)(void *), void *context, bool stops) {
    insist_on_counting();
    unsigned wanted = 0;
    EACH_RESOURCE (kind)
        wanted |= (unsigned)(trial->limits.allowed[kind] != BUDGET_NONE) << kind;
    do {
        full_scope_run(wanted, stops ? &trial->limits : NULL, fn, context, trial->used);
        trial->limits.stop_factor = 1;
    } while (++trial->runs < 2 && misses_by(trial, 1) && !misses_by(trial, BUDGET_CLEAR_MISS));
    return !misses_by(trial, 1);
}

static bool check(struct trial *trial, void (*fn)(void *), void *context) {
    bool has_passed = passes(trial, fn, context, false);
    if (!has_passed)
        trip_has_happened = true;
    return has_passed;
}

static void explain(const struct trial *trial, struct text text) {
    const struct scope_limits *limits = &trial->limits;
    if (!misses_by(trial, 1))
        return;
    message_add_overrun(&text, limits->what, limits->input_size, trial->used, limits->allowed);
    const char *note = message_zero_time_note(trial->used, limits->allowed);
    if (note)
        text_format(&text, "\n%s", note);
}

bool fuzzbudget_check(const fuzzbudget_budget *budget, size_t input_size, void (*fn)(void *),
                      void *context, fuzzbudget_result *result) {
    struct trial trial = base_trial_of(budget, input_size);
    bool has_passed = check(&trial, fn, context);
    if (result) {
        *result = (fuzzbudget_result){{trial.used[RESOURCE_BYTES], trial.used[RESOURCE_TIME]},
                                      fuzzbudget_allowance(budget, input_size),
                                      .runs = trial.runs};
        explain(&trial, TEXT_IN(result->message));
    }
    return has_passed;
}

bool fuzzbudget_check_full(const fuzzbudget_full_budget *budget, size_t input_size,
                           void (*fn)(void *), void *context, fuzzbudget_full_result *result) {
    struct trial trial = trial_of(budget, input_size);
    bool has_passed = check(&trial, fn, context);
    if (result) {
        *result = (fuzzbudget_full_result){full_cost_of(trial.used),
                                           full_cost_of(trial.limits.allowed), .runs = trial.runs};
        explain(&trial, TEXT_IN(result->message));
    }
    return has_passed;
}

static void require(struct trial trial, void (*fn)(void *), void *context) {
    if (!passes(&trial, fn, context, true))
        scope_fail(&trial.limits, trial.used);
}

void fuzzbudget_require(const fuzzbudget_budget *budget, size_t input_size, void (*fn)(void *),
                        void *context) {
    require(base_trial_of(budget, input_size), fn, context);
}

void fuzzbudget_require_full(const fuzzbudget_full_budget *budget, size_t input_size,
                             void (*fn)(void *), void *context) {
    require(trial_of(budget, input_size), fn, context);
}

bool fuzzbudget_tripped(void) {
    return trip_has_happened;
}

void fuzzbudget_begin(size_t input_size) {
    insist_on_counting();
    marks_begin(input_size);
}

void fuzzbudget_end(void) {
    marks_end();
}
