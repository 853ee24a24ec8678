// Many inputs through one target, in parallel.
#include "run/batch.h"

#include <pthread.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/fail.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/process.h"
#include "base/terminal.h"
#include "binary/symbols.h"
#include "core/budget.h"
#include "run/advice.h"
#include "run/screen.h"
#include "run/startup.h"

#define COSTLY_OUTPUT 4096 // bytes: a few writes

struct work {
    const struct batch *batch;
    result_list *results;
    _Atomic size_t next;
    _Atomic bool has_failed;
    _Atomic unsigned broken_kinds;
    _Atomic bool has_screen_erred;
    bool is_redoing; // only what forks have passed is run, and in new processes
};

static __thread struct screen screen;

bool batch_prepare(struct target *target) {
    if (!target->budget.given[SETTING_INDEX_loop_only])
        budget_force(&target->budget, SETTING_INDEX_loop_only, "1");
    struct rlimit cores;
    if (getrlimit(RLIMIT_CORE, &cores) == 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, cores.rlim_max});
    if (target->guard && target->guard->note)
        inform("%s", target->guard->note);
    target->is_for_inputs = true;
    cleanup_start();
    interrupt_catch();
    return target_prepare(target);
}

static bool measure(const struct batch *batch, struct execution execution,
                    struct outcome *outcome) {
    execution.wants_edges = batch->note_edges;
    execution.overshoot = BUDGET_CLEAR_MISS;
    if (!screen_execute(&screen, batch->target, &execution, outcome))
        return false;
    if (!outcome_breaks_budget(outcome) || outcome_share(outcome) >= BUDGET_CLEAR_MISS)
        return true;
    struct outcome again;
    execution.overshoot = 1;
    bool has_run = execute(batch->target, &execution, &again);
    if (outcome_breaks_budget(&again)) {
        outcome_free(&again);
    } else {
        outcome_free(outcome);
        *outcome = again;
        outcome->was_near_miss = true;
    }
    return has_run;
}

// Writing to our pipe costs the target time. A run that writes much is therefore timed apart, with
// its output dropped, and those that are compared have no time limit.
static bool time_apart(const struct batch *batch, struct execution *hashed, struct outcome *first) {
    struct outcome timed;
    if (!measure(batch, (struct execution){.input = hashed->input}, &timed))
        return false;
    hashed->is_untimed = true;
    if (!outcome_has_passed(&timed)) {
        outcome_free(first);
        *first = timed;
        return true;
    }
    bool has_run = true;
    if (first->verdict != VERDICT_OK) {
        outcome_free(first);
        has_run = measure(batch, *hashed, first);
    }
    first->used[RESOURCE_TIME] = timed.used[RESOURCE_TIME];
    first->was_near_miss = timed.was_near_miss;
    outcome_free(&timed);
    return has_run;
}

static bool judge(const struct batch *batch, const char *input, struct outcome *outcome) {
    struct execution execution = {.input = input, .hashes_output = batch->twice};
    if (!measure(batch, execution, outcome) ||
        (outcome->output_size > COSTLY_OUTPUT && outcome->verdict != VERDICT_BYTES &&
         outcome->verdict != VERDICT_CRASH && !time_apart(batch, &execution, outcome)))
        return false;
    if (!batch->twice || !outcome_has_passed(outcome))
        return true;
    struct outcome second;
    bool has_run = measure(batch, execution, &second);
    bool status_differs = second.status != outcome->status;
    bool output_differs = second.output_hash != outcome->output_hash;
    if (!outcome_has_passed(&second))
        *outcome = second;
    else if (status_differs || output_differs)
        outcome->verdict = !output_differs  ? VERDICT_STATUS_DIFFERS
                           : status_differs ? VERDICT_BOTH_DIFFER
                                            : VERDICT_OUTPUT_DIFFERS;
    return has_run;
}

bool batch_judge_one(struct target *target, struct result *result) {
    screen.is_off = true;
    return judge(&(struct batch){.target = target}, result->path, &result->outcome);
}

static void pass_edges_on(const struct batch *batch, struct result *result) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    batch->note_edges(batch->context, result);
    pthread_mutex_unlock(&lock);
    free(result->outcome.edges);
    result->outcome.edges = NULL;
}

// This is found out at the first input that breaks each budget.
static bool is_startup_within_budget(struct work *work, const struct result *result) {
    enum resource kind = outcome_resource_of(result->outcome.verdict);
    if (kind == RESOURCES || atomic_fetch_or(&work->broken_kinds, 1U << kind) >> kind & 1)
        return true;
    const char *excess = startup_excess(work->batch->target, result->path, kind);
    return !excess || fail("%s", excess);
}

static void *work_through(void *argument) {
    struct work *work = argument;
    screen = (struct screen){.is_off = work->is_redoing};
    for (size_t i; !work->has_failed && (i = work->next++) < work->results->count;) {
        struct result *result = &work->results->items[i];
        if (result->is_judged || (work->is_redoing && !result->outcome.was_forked))
            continue;
        screen.is_off |= work->has_screen_erred;
        if (!judge(work->batch, result->path, &result->outcome) ||
            !is_startup_within_budget(work, result))
            work->has_failed = true;
        if (result->outcome.edges)
            pass_edges_on(work->batch, result);
        work->has_screen_erred |= screen.has_erred;
        progress_show("of the inputs run", i + 1, work->results->count);
    }
    screen_close(&screen);
    execute_finish_thread();
    return NULL;
}

bool batch_is_judged(const result_list *results) {
    LIST(const char *) told = {0};
    LIST_EACH (result, results) {
        const char *reason = result->outcome.unjudged;
        LIST_EACH (earlier, &told)
            reason = *earlier == reason ? NULL : reason;
        if (!reason)
            continue;
        size_t others = 0;
        LIST_EACH (other, results)
            others += other != result && other->outcome.unjudged == reason;
        FREED char *more = memory_format(" and %zu other%s", others, plural(others));
        fail("can't judge %s%s: %s", result->path, others ? more : "", reason);
        LIST_ADD(&told, reason);
    }
    free(told.items);
    return !told.count;
}

static void warn_if_all_rejected(const result_list *results) {
    LIST_EACH (result, results)
        if (!outcome_has_passed(&result->outcome) || !result->outcome.status)
            return;
    if (results->count)
        tell_once("warning: the command exited non-zero on every input; if it rejects them all, "
                  "little of the parser has run");
}

unsigned batch_job_count(unsigned jobs) {
    return jobs ? jobs : (unsigned)budget_min(machine_core_count(), BATCH_JOBS_MAX);
}

static void work_in_threads(struct work *work) {
    pthread_t threads[BATCH_JOBS_MAX];
    unsigned started = 0;
    uint64_t jobs = budget_min(batch_job_count(work->batch->jobs), work->results->count);
    room_share_among((unsigned)jobs);
    while (started + 1 < jobs && pthread_create(&threads[started], NULL, work_through, work) == 0)
        started++;
    work_through(work);
    while (started)
        pthread_join(threads[--started], NULL);
    progress_clear();
}

bool batch_run(const struct batch *batch, result_list *results) {
    struct work work = {.batch = batch, .results = results};
    work_in_threads(&work);
    if (work.has_screen_erred) {
        work.next = 0;
        work.is_redoing = true;
        work_in_threads(&work);
    }
    if (work.has_failed)
        return false;
    warn_if_all_rejected(results);
    symbols_resolve();
    LIST_EACH (result, results)
        advice_on_lines(&result->outcome);
    return true;
}
