// Many inputs through one target, in parallel.
#include "targets/batch.h"

#include <pthread.h>
#include <sys/resource.h>

#include "basics/process.h"
#include "basics/terminal.h"
#include "core/budget.h"
#include "targets/execute.h"
#include "targets/symbols.h"

struct work {
    const struct batch *batch;
    result_list *results;
    _Atomic size_t next;
    _Atomic bool has_failed;
};

bool batch_prepare(struct target *target) {
    if (!target->budget.given[SETTING_INDEX_loop_only])
        budget_force(&target->budget, SETTING_INDEX_loop_only, "1");
    struct rlimit cores;
    if (getrlimit(RLIMIT_CORE, &cores) == 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, cores.rlim_max});
    process_adopt_orphans();
    process_catch_interrupts();
    return target_prepare(target);
}

static bool breaks_budget(const struct outcome *outcome) {
    return outcome->verdict == VERDICT_BYTES || outcome->verdict == VERDICT_TIME;
}

static bool measure(const struct batch *batch, const char *input, struct outcome *outcome) {
    struct execution execution = {.input = input,
                                  .hashes_output = batch->twice,
                                  .wants_edges = batch->note_edges,
                                  .overshoot = BUDGET_CLEAR_MISS};
    if (!execute(batch->target, &execution, outcome))
        return false;
    if (!breaks_budget(outcome) || outcome_share(outcome) >= BUDGET_CLEAR_MISS)
        return true;
    struct outcome again;
    execution.overshoot = 1;
    bool has_run = execute(batch->target, &execution, &again);
    if (breaks_budget(&again)) {
        outcome_free(&again);
    } else {
        outcome_free(outcome);
        *outcome = again;
        outcome->was_near_miss = true;
    }
    return has_run;
}

bool batch_judge(const struct batch *batch, const char *input, struct outcome *outcome) {
    if (!measure(batch, input, outcome))
        return false;
    if (!batch->twice || outcome->verdict != VERDICT_OK)
        return true;
    struct outcome second;
    bool has_run = measure(batch, input, &second);
    bool status_differs = second.status != outcome->status;
    bool output_differs = second.output_hash != outcome->output_hash;
    if (second.verdict != VERDICT_OK)
        *outcome = second;
    else if (status_differs || output_differs)
        outcome->verdict = !output_differs  ? VERDICT_STATUS_DIFFERS
                           : status_differs ? VERDICT_BOTH_DIFFER
                                            : VERDICT_OUTPUT_DIFFERS;
    return has_run;
}

static void pass_edges_on(const struct batch *batch, struct result *result) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    batch->note_edges(batch->context, result);
    pthread_mutex_unlock(&lock);
    free(result->outcome.edges);
    result->outcome.edges = NULL;
}

static void *work_through(void *argument) {
    struct work *work = argument;
    for (size_t i; !work->has_failed && (i = work->next++) < work->results->count;) {
        struct result *result = &work->results->items[i];
        if (!batch_judge(work->batch, result->path, &result->outcome))
            work->has_failed = true;
        if (result->outcome.edges)
            pass_edges_on(work->batch, result);
        if (!work->batch->quiet)
            progress_show("of the inputs run", i + 1, work->results->count);
    }
    return NULL;
}

bool batch_run(const struct batch *batch, result_list *results) {
    struct work work = {batch, results, 0, false};
    pthread_t threads[BATCH_JOBS_MAX];
    unsigned started = 0;
    while (started + 1 < batch->jobs && started + 1 < results->count &&
           pthread_create(&threads[started], NULL, work_through, &work) == 0)
        started++;
    work_through(&work);
    while (started)
        pthread_join(threads[--started], NULL);
    if (!batch->quiet)
        progress_clear();
    if (!work.has_failed)
        symbols_resolve();
    return !work.has_failed;
}
