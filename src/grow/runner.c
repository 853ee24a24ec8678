// Runs patterns.
#include "grow/runner.h"

#include <string.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "core/budget.h"
#include "run/execute.h"

#define PROVOKED_OVERSHOOT 3
#define SERVERS_MAX 4
#define SCOUTING_NS (100 * UNITS_MS)

static uint64_t usual_limit(const struct runner *runner, enum resource kind) {
    uint64_t given = settings_number(&runner->original->budget.settings, resources[kind].floor);
    return given == BUDGET_NONE ? growth_rules[kind].limit
                                : budget_max(given, growth_rules[kind].least_limit);
}

void runner_open(struct runner *runner) {
    static const enum setting_index unset[] = {SETTING_INDEX_bytes_max, SETTING_INDEX_action,
                                               SETTING_INDEX_log,       SETTING_INDEX_verbose,
                                               SETTING_INDEX_input,     SETTING_INDEX_input_size};
    runner->target = target_copy(runner->original);
    for (size_t i = 0; i < COUNT_OF(unset); i++)
        target_set(&runner->target, unset[i], NULL);
    EACH_RESOURCE (kind) {
        target_set_floor(&runner->target, kind, usual_limit(runner, kind));
        if (resources[kind].rate < SETTINGS_COUNT)
            target_set(&runner->target, resources[kind].rate, kind == RESOURCE_TIME ? "0s" : "0");
    }
    EACH_RESOURCE (kind)
        if (!resource_is_on(&runner->original->budget.settings, kind))
            runner->target.optional_kinds |= target_unsure_kinds(&runner->target) & 1U << kind;
}

void runner_close(struct runner *runner) {
    LIST_EACH (setup, &runner->setups) {
        service_stop(&setup->service);
        free(setup->template);
    }
    free(runner->setups.items);
    target_free(&runner->target);
    execute_finish_thread();
}

bool runner_is_over(const struct runner *runner) {
    return runner->has_failed || interrupt_signal() ||
           (runner->is_called_off && *runner->is_called_off);
}

// `service` may be NULL.
static bool run(struct runner *runner, struct target *target, struct service *service,
                const struct execution *execution, struct outcome *outcome) {
    *outcome = (struct outcome){0};
    if (runner_is_over(runner))
        return false;
    if (runner->cores) {
        pthread_mutex_lock(runner->cores);
        pthread_mutex_unlock(runner->cores);
    }
    uint64_t started_ns = machine_now_ns();
    struct execution own = *execution;
    own.is_called_off = runner->is_called_off;
    bool has_run =
        service ? service_execute(service, target, own, outcome) : execute(target, &own, outcome);
    runner->busy_ns += machine_now_ns() - started_ns;
    *runner->executions += 1 + (service ? service->executions : 0);
    if (service)
        service->executions = 0;
    runner->has_failed = !has_run && !runner_is_over(runner);
    EACH_RESOURCE (kind)
        if (outcome->unmeasured_kinds >> kind & 1)
            tell_once("the %s of %s can't be measured, so its growth goes unseen",
                      resources[kind].verdict, target->path);
    if (!has_run) {
        outcome_free(outcome);
        *outcome = (struct outcome){0};
    }
    return has_run;
}

enum verdict runner_verdict_of(const struct outcome *outcome) {
    return outcome->verdict == VERDICT_CRASH &&
                   !strcmp(outcome_type(outcome), OUTCOME_OVERFLOW_TYPE)
               ? VERDICT_STACK
               : outcome->verdict;
}

static struct reading reading_of(const struct outcome *outcome, const struct settings *settings) {
    struct reading reading = {.runs = 1,
                              .wall_ns = outcome->wall_ns,
                              .verdict = runner_verdict_of(outcome),
                              .status = outcome->status,
                              .is_overflow = runner_verdict_of(outcome) != outcome->verdict,
                              .unjudged = outcome->unjudged};
    EACH_RESOURCE (kind) {
        reading.used[kind] = outcome->used[kind];
        reading.unmeasured |= (unsigned)!resource_is_on(settings, kind) << kind;
    }
    return reading;
}

static char *make_template(const char *extension) {
    FREED char *name = memory_format("templates-%d", gettid());
    FREED char *folder = cleanup_make_folder(name);
    char *path = folder ? memory_format("%s/input%s", folder, extension ? extension : "") : NULL;
    if (path && files_write(path, "", 0))
        return path;
    free(path);
    return NULL;
}

static struct setup *setup_for(struct runner *runner, const struct pattern *pattern) {
    const char *extension = runner->target.takes_path ? pattern->extension : NULL;
    LIST_EACH (setup, &runner->setups)
        if (setup->extension == extension)
            return setup;
    LIST_ADD(&runner->setups, {.extension = extension, .template = make_template(extension)});
    struct setup *setup = &runner->setups.items[runner->setups.count - 1];
    runner->has_failed |= !setup->template;
    target_set_floor(&runner->target, RESOURCE_TIME, usual_limit(runner, RESOURCE_TIME));
    if (runner_is_over(runner))
        return setup;
    runner->has_failed =
        !service_measure(&setup->service, &runner->target, setup->template) && !interrupt_signal();
    runner->start_ns = budget_max(runner->start_ns, setup->service.idle[0].wall_ns);
    if (runner->wants_server && runner->setups.count <= SERVERS_MAX && !runner_is_over(runner))
        service_start(&setup->service, &runner->target, setup->template);
    return setup;
}

const char *runner_template(struct runner *runner, const struct pattern *pattern) {
    return setup_for(runner, pattern)->template;
}

bool runner_idle(struct runner *runner, const struct pattern *pattern, struct reading *reading) {
    const struct setup *setup = setup_for(runner, pattern);
    const struct service *service = &setup->service;
    *reading = (struct reading){0};
    memcpy(reading->used, service->idle[runner->wants_server && service_is_on(service)].used,
           sizeof reading->used);
    return !runner_is_over(runner);
}

// An input of n = 1 says little of whether a fork does the same work as a new process.
bool runner_read(struct runner *runner, const struct pattern *pattern, uint64_t count,
                 uint64_t time_ns, struct reading *reading) {
    struct setup *setup = setup_for(runner, pattern);
    size_t size;
    FREED char *data = pattern_render(pattern, count, &size);
    struct execution execution = {.input = setup->template,
                                  .content = {data, size},
                                  .server = runner->wants_server ? &setup->service.server : NULL};
    struct outcome outcome;
    target_set_floor(&runner->target, RESOURCE_TIME, time_ns);
    if (!run(runner, &runner->target, runner->wants_server && count > 1 ? &setup->service : NULL,
             &execution, &outcome))
        return false;
    *reading = reading_of(&outcome, &runner->target.budget.settings);
    reading->count = count;
    reading->size = pattern_size(pattern, count);
    outcome_free(&outcome);
    return true;
}

bool runner_scout(struct runner *runner, const struct pattern *pattern, uint64_t count,
                  struct profile *profile, struct words *words, struct outcome *outcome) {
    struct setup *setup = setup_for(runner, pattern);
    bool is_served = runner->wants_server && words->wish != WORDS_FILES;
    size_t size;
    FREED char *data = pattern_render(pattern, count, &size);
    target_set_floor(&runner->target, RESOURCE_TIME, SCOUTING_NS + 4 * runner->start_ns);
    return run(runner, &runner->target, NULL,
               &(struct execution){.input = setup->template,
                                   .content = {data, size},
                                   .server = is_served ? &setup->service.server : NULL,
                                   .wants_edges = true,
                                   .profile = words->wish == WORDS_FILES ? NULL : profile,
                                   .words = words},
               outcome);
}

bool runner_judge(struct runner *runner, struct target *judge, const struct pattern *pattern,
                  uint64_t count, unsigned overshoot, struct outcome *outcome) {
    const struct setup *setup = setup_for(runner, pattern);
    size_t size;
    FREED char *data = pattern_render(pattern, count, &size);
    return run(runner, judge, NULL,
               &(struct execution){
                   .input = setup->template, .content = {data, size}, .overshoot = overshoot},
               outcome);
}

// The limit comes on top of twice what an empty input takes. A fork server's child can be given
// only another limit of time.
bool runner_provoke(struct runner *runner, const struct pattern *pattern, uint64_t count,
                    enum resource kind, uint64_t limit, struct outcome *outcome) {
    struct setup *setup = setup_for(runner, pattern);
    struct service *service = &setup->service;
    bool is_served = kind == RESOURCE_TIME && runner->wants_server && service_is_on(service);
    const uint64_t *idle = service->idle[is_served].used;
    struct target judge = target_copy(&runner->target);
    target_set_floor(&judge, RESOURCE_TIME,
                     budget_max(usual_limit(runner, RESOURCE_TIME), 10 * idle[RESOURCE_TIME]));
    if (kind < RESOURCES)
        target_set_floor(&judge, kind, limit + 2 * idle[kind]);
    size_t size;
    FREED char *data = pattern_render(pattern, count, &size);
    bool has_run =
        run(runner, &judge, NULL,
            &(struct execution){.input = setup->template,
                                .content = {data, size},
                                .server = is_served ? &service->server : NULL,
                                .overshoot = kind == RESOURCE_TIME ? PROVOKED_OVERSHOOT : 1},
            outcome);
    target_free(&judge);
    return has_run;
}
