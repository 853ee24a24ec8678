// The C API's budgets: measure, check, require, and marked executions.
#include "api.h"

#include "config.h"
#include "core/budget.h"
#include "core/message.h"
#include "core/version.h"
#include "execution.h"
#include "output.h"
#include "scope.h"
#include "trip.h"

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

const char *fuzzbudget_version(void) {
    return FUZZBUDGET_RELEASE;
}

fuzzbudget_cost fuzzbudget_allowance(const fuzzbudget_budget *budget, size_t input_size) {
    return (fuzzbudget_cost){budget_bytes(budget->bytes, budget->bytes_per_input_byte, input_size),
                             budget_time_ns(budget->time_ns, budget->time_per_mib_ns, input_size)};
}

fuzzbudget_cost fuzzbudget_measure(void (*fn)(void *), void *context) {
    insist_on_counting();
    uint64_t used[RECORD_KINDS];
    scope_run(NULL, fn, context, used);
    return (fuzzbudget_cost){used[RECORD_BYTES], used[RECORD_TIME]};
}

struct trial {
    struct scope_limits limits;
    uint64_t used[RECORD_KINDS];
    unsigned runs;
};

static bool misses_by(const struct trial *trial, unsigned factor) {
    for (size_t kind = 0; kind < RECORD_KINDS; kind++)
        if (trial->used[kind] > trial->limits.allowed[kind] &&
            trial->used[kind] >= budget_multiply(trial->limits.allowed[kind], factor))
            return true;
    return false;
}

// A second run is stopped at the budget itself, which puts the culprit on the stack.
static bool passes(struct trial *trial, const fuzzbudget_budget *budget, size_t input_size,
                   void (*fn)(void *), void *context, bool stops) {
    insist_on_counting();
    fuzzbudget_cost allowed = fuzzbudget_allowance(budget, input_size);
    *trial = (struct trial){.limits = {budget->what ? budget->what : config.what,
                                       input_size,
                                       {allowed.bytes, allowed.time_ns},
                                       BUDGET_CLEAR_MISS}};
    do {
        scope_run(stops ? &trial->limits : NULL, fn, context, trial->used);
        trial->limits.stop_factor = 1;
    } while (++trial->runs < 2 && misses_by(trial, 1) && !misses_by(trial, BUDGET_CLEAR_MISS));
    return !misses_by(trial, 1);
}

bool fuzzbudget_check(const fuzzbudget_budget *budget, size_t input_size, void (*fn)(void *),
                      void *context, fuzzbudget_result *result) {
    struct trial trial;
    bool has_passed = passes(&trial, budget, input_size, fn, context, false);
    if (!has_passed)
        trip_has_happened = true;
    if (!result)
        return has_passed;
    *result = (fuzzbudget_result){.used = {trial.used[RECORD_BYTES], trial.used[RECORD_TIME]},
                                  .allowed = fuzzbudget_allowance(budget, input_size),
                                  .runs = trial.runs};
    struct text text = TEXT_IN(result->message);
    if (!has_passed)
        message_add_overrun(&text, trial.limits.what, input_size, trial.used, trial.limits.allowed);
    return has_passed;
}

void fuzzbudget_require(const fuzzbudget_budget *budget, size_t input_size, void (*fn)(void *),
                        void *context) {
    struct trial trial;
    if (!passes(&trial, budget, input_size, fn, context, true))
        scope_fail(&trial.limits, trial.used);
}

bool fuzzbudget_tripped(void) {
    return trip_has_happened;
}

void fuzzbudget_begin(size_t input_size) {
    insist_on_counting();
    execution_begin_marked(input_size);
}

void fuzzbudget_end(void) {
    execution_end_marked();
}
