// Runs patterns.
#include "grow/runner.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "core/budget.h"
#include "run/execute.h"

#define SERVED_EMPTY_NS (50 * UNITS_MS)
#define PROVOKED_OVERSHOOT 3
#define SERVERS_MAX 4
#define EMPTY_RUNS 2
#define FIRST_AUDITS 3
#define RUNS_PER_AUDIT 128
#define MISMATCHES_MAX 3

// Times are rounded up to one of a few values, because the text of each setting is interned and so
// never freed.
static void set_floor(struct target *target, enum resource kind, uint64_t limit) {
    bool is_time = resources[kind].unit == RESOURCE_IN_NANOSECONDS;
    uint64_t unit = is_time ? UNITS_US : 1;
    while (is_time && limit / unit >= 16)
        unit *= 2;
    limit = (limit + unit - 1) / unit * unit;
    FREED char *text =
        memory_format("%" PRIu64 "%s", is_time ? limit / UNITS_US : limit, is_time ? "us" : "");
    if (settings_number(&target->budget.settings, resources[kind].floor) != limit)
        target_set(target, resources[kind].floor, text);
}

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
        set_floor(&runner->target, kind, usual_limit(runner, kind));
        if (resources[kind].rate < SETTINGS_COUNT)
            target_set(&runner->target, resources[kind].rate, kind == RESOURCE_TIME ? "0s" : "0");
    }
    EACH_RESOURCE (kind)
        if (!resource_is_on(&runner->original->budget.settings, kind))
            runner->target.optional_kinds |= target_unsure_kinds(&runner->target) & 1U << kind;
}

void runner_close(struct runner *runner) {
    LIST_EACH (setup, &runner->setups) {
        server_stop(&setup->server);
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

static bool run(struct runner *runner, struct target *target, const struct execution *execution,
                struct outcome *outcome) {
    *outcome = (struct outcome){0};
    if (runner_is_over(runner))
        return false;
    ++*runner->executions;
    bool has_run = execute(target, execution, outcome);
    runner->has_failed = !has_run && !interrupt_signal();
    EACH_RESOURCE (kind)
        if (outcome->unmeasured_kinds >> kind & 1)
            tell_once("the %s of %s can't be measured, so its growth goes unseen",
                      resources[kind].verdict, target->path);
    if (!has_run)
        outcome_free(outcome);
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

static bool read_content(struct runner *runner, const struct execution *execution,
                         struct reading *reading) {
    struct outcome outcome;
    uint64_t started_ns = machine_now_ns();
    if (!run(runner, &runner->target, execution, &outcome))
        return false;
    *reading = reading_of(&outcome, &runner->target.budget.settings);
    reading->size = execution->content.size;
    reading->wall_ns = machine_now_ns() - started_ns;
    outcome_free(&outcome);
    return true;
}

// Returns whether it ran to its end.
static bool read_empty(struct runner *runner, struct setup *setup, bool is_served) {
    struct execution execution = {
        .input = setup->template, .content = {"", 0}, .server = is_served ? &setup->server : NULL};
    struct curve curve = {0};
    struct reading reading;
    for (int i = 0; i < EMPTY_RUNS && !curve.cutoff.count; i++) {
        if (!read_content(runner, &execution, &reading))
            return false;
        reading.count = 1;
        curve_add(&curve, &reading);
    }
    runner->start_ns = curve.base.runs ? curve.base.wall_ns : runner->start_ns;
    setup->empty[is_served] = curve.base;
    return !curve.cutoff.count;
}

static void start_server(struct runner *runner, struct setup *setup) {
    if (!server_start(&setup->server, &runner->target, setup->template))
        return;
    set_floor(&runner->target, RESOURCE_TIME, SERVED_EMPTY_NS + 2 * runner->start_ns);
    if (!read_empty(runner, setup, true))
        server_stop(&setup->server);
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
    set_floor(&runner->target, RESOURCE_TIME, usual_limit(runner, RESOURCE_TIME));
    if (read_empty(runner, setup, false) && runner->wants_server &&
        runner->setups.count <= SERVERS_MAX)
        start_server(runner, setup);
    return setup;
}

const char *runner_template(struct runner *runner, const struct pattern *pattern) {
    return setup_for(runner, pattern)->template;
}

bool runner_idle(struct runner *runner, const struct pattern *pattern, struct reading *reading) {
    const struct setup *setup = setup_for(runner, pattern);
    *reading = setup->empty[runner->wants_server && setup->server.pid];
    return !runner_is_over(runner);
}

// Whether the served run, readings[1], did about as much work as the one in a new process. It may
// not have: a target that took its input's size before the fork server started now reads nothing.
static bool do_agree(const struct setup *setup, const struct reading readings[2]) {
    uint64_t net[2][RESOURCES];
    for (int served = 0; served < 2; served++)
        EACH_RESOURCE (kind)
            net[served][kind] =
                budget_subtract(readings[served].used[kind], setup->empty[served].used[kind]);
    uint64_t noise_ns = budget_max(setup->empty[0].used[RESOURCE_TIME], 2 * UNITS_MS);
    return net[1][RESOURCE_WRITTEN] + 256 >= net[0][RESOURCE_WRITTEN] / 2 &&
           (net[1][RESOURCE_BYTES] || net[0][RESOURCE_BYTES] < readings->size / 2) &&
           net[1][RESOURCE_TIME] >= budget_subtract(net[0][RESOURCE_TIME], noise_ns) / 8;
}

// Now and then the same input runs in a new process too. If the two differ, the server has to go.
static void audit(struct runner *runner, struct setup *setup, struct execution execution,
                  const struct reading *served) {
    struct reading readings[2] = {[1] = *served};
    execution.server = NULL;
    set_floor(&runner->target, RESOURCE_TIME,
              runner->target.budget.settings.time_ns + 2 * setup->empty[0].used[RESOURCE_TIME]);
    if (!read_content(runner, &execution, readings) || readings->verdict != VERDICT_OK)
        return;
    setup->audits++;
    if (served->verdict == VERDICT_OK && readings->status == served->status &&
        do_agree(setup, readings))
        return;
    setup->audits = 0;
    if (++setup->mismatches >= MISMATCHES_MAX)
        server_stop(&setup->server);
}

bool runner_read(struct runner *runner, const struct pattern *pattern, uint64_t count,
                 uint64_t time_ns, struct reading *reading) {
    struct setup *setup = setup_for(runner, pattern);
    size_t size;
    FREED char *data = pattern_render(pattern, count, &size);
    struct execution execution = {.input = setup->template,
                                  .content = {data, size},
                                  .server = runner->wants_server ? &setup->server : NULL};
    set_floor(&runner->target, RESOURCE_TIME, time_ns);
    if (!read_content(runner, &execution, reading))
        return false;
    reading->count = count;
    if (execution.server && setup->server.pid &&
        outcome_resource_of(reading->verdict) == RESOURCES && count > 1 &&
        (setup->audits < FIRST_AUDITS * (1 + 8 * setup->mismatches) ||
         ++setup->runs % RUNS_PER_AUDIT == 0))
        audit(runner, setup, execution, reading);
    return true;
}

bool runner_judge(struct runner *runner, struct target *judge, const struct pattern *pattern,
                  uint64_t count, unsigned overshoot, struct outcome *outcome) {
    const struct setup *setup = setup_for(runner, pattern);
    size_t size;
    FREED char *data = pattern_render(pattern, count, &size);
    return run(runner, judge,
               &(struct execution){
                   .input = setup->template, .content = {data, size}, .overshoot = overshoot},
               outcome);
}

// It runs in a new process, so it is allowed the start-up that a server's child is spared.
bool runner_provoke(struct runner *runner, const struct pattern *pattern, uint64_t count,
                    enum resource kind, uint64_t limit, struct outcome *outcome) {
    const struct setup *setup = setup_for(runner, pattern);
    struct target judge = target_copy(&runner->target);
    set_floor(
        &judge, RESOURCE_TIME,
        budget_max(usual_limit(runner, RESOURCE_TIME), 10 * setup->empty[0].used[RESOURCE_TIME]));
    if (kind < RESOURCES)
        set_floor(&judge, kind, limit + 2 * setup->empty[0].used[kind]);
    bool has_run = runner_judge(runner, &judge, pattern, count,
                                kind == RESOURCE_TIME ? PROVOKED_OVERSHOOT : 1, outcome);
    target_free(&judge);
    return has_run;
}
