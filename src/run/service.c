// Runs many inputs from a fork server, for as long as that gives what new processes do.
#include "run/service.h"

#include "base/fail.h"
#include "base/machine.h"
#include "core/budget.h"

#define IDLE_RUNS 2
#define SERVED_IDLE_NS (50 * UNITS_MS)
#define FIRST_AUDITS 3
#define RUNS_PER_AUDIT 128
#define MISMATCHES_MAX 3

// Sets `has_ended` to whether it ran to its end each time.
static bool measure_idle(struct service *service, struct target *target, const char *input,
                         bool is_served, bool *has_ended) {
    struct execution execution = {
        .input = input, .content = {"", 0}, .server = is_served ? &service->server : NULL};
    struct service_idle *idle = &service->idle[is_served];
    *has_ended = true;
    for (int i = 0; i < IDLE_RUNS && *has_ended; i++) {
        struct outcome outcome;
        bool has_run = execute(target, &execution, &outcome);
        service->executions++;
        outcome_free(&outcome);
        if (!has_run)
            return false;
        *has_ended = outcome.verdict == VERDICT_OK;
        idle->has_varying_bytes |= i && outcome.used[RESOURCE_BYTES] != idle->used[RESOURCE_BYTES];
        EACH_RESOURCE (kind)
            if (*has_ended && (!i || outcome.used[kind] < idle->used[kind]))
                idle->used[kind] = outcome.used[kind];
        if (*has_ended && (!i || outcome.wall_ns < idle->wall_ns))
            idle->wall_ns = outcome.wall_ns;
    }
    return true;
}

bool service_measure(struct service *service, struct target *target, const char *input) {
    *service = (struct service){0};
    return measure_idle(service, target, input, false, &(bool){0});
}

static void do_without(struct service *service, const struct target *target, const char *reason) {
    static _Atomic bool has_told;
    server_stop(&service->server);
    if (!atomic_exchange(&has_told, true))
        inform("%s is started afresh for each input, which takes %s, because %s", target->path,
               units_duration(service->idle[0].wall_ns).text, reason);
}

// A child that can't go on from the fork sleeps, and is taken for hung by its limit of time.
void service_start(struct service *service, struct target *target, const char *input) {
    if (!service->idle[0].wall_ns || !target->guard->can_serve)
        return;
    const char *obstacle = server_start(&service->server, target, input);
    struct target hurried = target_copy(target);
    target_set_floor(&hurried, RESOURCE_TIME, SERVED_IDLE_NS + 2 * service->idle[0].wall_ns);
    bool has_ended = false;
    if (!obstacle && measure_idle(service, &hurried, input, true, &has_ended) && !has_ended)
        obstacle = "a fork of it doesn't get to its end";
    target_free(&hurried);
    if (obstacle)
        do_without(service, target, obstacle);
}

void service_stop(struct service *service) {
    server_stop(&service->server);
}

// Whether the served run did about as much work as the one in a new process. It may not have: a
// target that took its input's size before the fork server started now reads nothing.
static bool do_agree(const struct service *service, const struct outcome *fresh,
                     const struct outcome *served) {
    uint64_t net[2][RESOURCES];
    EACH_RESOURCE (kind) {
        net[0][kind] = budget_subtract(fresh->used[kind], service->idle[0].used[kind]);
        net[1][kind] = budget_subtract(served->used[kind], service->idle[1].used[kind]);
    }
    uint64_t noise_ns = budget_max(service->idle[0].used[RESOURCE_TIME], 2 * UNITS_MS);
    uint64_t noise_bytes =
        service->idle[0].has_varying_bytes ? service->idle[0].used[RESOURCE_BYTES] / 16 : 0;
    return served->verdict == VERDICT_OK && served->status == fresh->status &&
           net[1][RESOURCE_WRITTEN] + 256 >= net[0][RESOURCE_WRITTEN] / 2 &&
           (net[1][RESOURCE_BYTES] || net[0][RESOURCE_BYTES] < fresh->size / 2 + noise_bytes) &&
           net[1][RESOURCE_TIME] >= budget_subtract(net[0][RESOURCE_TIME], noise_ns) / 8;
}

// The new process is allowed the start-up that a server's child is spared.
static void audit(struct service *service, const struct target *target,
                  const struct execution *execution, const struct outcome *served) {
    struct target patient = target_copy(target);
    uint64_t limit_ns = target->budget.settings.time_ns;
    if (limit_ns != BUDGET_NONE)
        target_set_floor(&patient, RESOURCE_TIME,
                         limit_ns + 2 * service->idle[0].used[RESOURCE_TIME]);
    struct outcome fresh;
    bool is_comparable = execute(&patient,
                                 &(struct execution){.input = execution->input,
                                                     .content = execution->content,
                                                     .is_called_off = execution->is_called_off},
                                 &fresh) &&
                         fresh.verdict == VERDICT_OK;
    service->executions++;
    service->audits += is_comparable;
    if (is_comparable && !do_agree(service, &fresh, served)) {
        service->audits = 0;
        if (++service->mismatches >= MISMATCHES_MAX)
            do_without(service, target, "a fork of it doesn't do what a new process does");
    }
    outcome_free(&fresh);
    target_free(&patient);
}

bool service_execute(struct service *service, struct target *target, struct execution execution,
                     struct outcome *outcome) {
    execution.server = &service->server;
    if (!execute(target, &execution, outcome))
        return false;
    if (service_is_on(service) && !outcome_breaks_budget(outcome) &&
        (service->audits < FIRST_AUDITS * (1 + 8 * service->mismatches) ||
         ++service->runs % RUNS_PER_AUDIT == 0))
        audit(service, target, &execution, outcome);
    return true;
}
