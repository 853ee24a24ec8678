// Runs patterns.
#include "growth/lab.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "basics/cleanup.h"
#include "basics/fail.h"
#include "basics/files.h"
#include "basics/interrupt.h"
#include "basics/machine.h"
#include "core/budget.h"
#include "running/execute.h"

#define BYTES_LIMIT (768 * BUDGET_MIB)
#define WRITTEN_LIMIT (256 * BUDGET_MIB)
#define STACK_LIMIT (64 * BUDGET_MIB)
#define TIME_LIMIT_NS (10 * UNITS_SECOND) // where the user has set none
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

static uint64_t usual_limit(const struct lab *lab, enum resource kind) {
    const struct settings *given = &lab->original->budget.settings;
    switch (kind) {
    case RESOURCE_BYTES: // a runtime that reserves much needs a larger budget anyway
        return given->bytes == BUDGET_NONE ? BYTES_LIMIT : budget_max(BYTES_LIMIT, given->bytes);
    case RESOURCE_WRITTEN:
        return WRITTEN_LIMIT;
    case RESOURCE_STACK:
        return given->stack_bytes == BUDGET_NONE ? STACK_LIMIT : given->stack_bytes;
    default:
        return given->time_ns == BUDGET_NONE ? TIME_LIMIT_NS
                                             : budget_max(given->time_ns, UNITS_SECOND / 2);
    }
}

void lab_open(struct lab *lab) {
    static const enum setting_index unset[] = {SETTING_INDEX_bytes_max, SETTING_INDEX_action,
                                               SETTING_INDEX_log, SETTING_INDEX_verbose};
    lab->target = target_copy(lab->original);
    for (size_t i = 0; i < COUNT_OF(unset); i++)
        target_set(&lab->target, unset[i], NULL);
    EACH_RESOURCE (kind) {
        set_floor(&lab->target, kind, usual_limit(lab, kind));
        if (resources[kind].rate < SETTINGS_COUNT)
            target_set(&lab->target, resources[kind].rate, kind == RESOURCE_TIME ? "0s" : "0");
    }
    if (!resource_is_on(&lab->original->budget.settings, RESOURCE_WRITTEN))
        lab->target.optional_kinds |= 1U << RESOURCE_WRITTEN;
    if (lab->target.is_traced && !resource_is_on(&lab->original->budget.settings, RESOURCE_STACK))
        lab->target.optional_kinds |= 1U << RESOURCE_STACK;
}

void lab_close(struct lab *lab) {
    LIST_EACH (station, &lab->stations) {
        server_stop(&station->server);
        free(station->carrier);
    }
    free(lab->stations.items);
    target_free(&lab->target);
    stage_remove();
}

bool lab_is_over(const struct lab *lab) {
    return lab->has_failed || interrupt_signal() || (lab->is_called_off && *lab->is_called_off);
}

static bool run(struct lab *lab, struct target *target, const struct execution *execution,
                struct outcome *outcome) {
    *outcome = (struct outcome){0};
    if (lab_is_over(lab))
        return false;
    ++*lab->executions;
    bool has_run = execute(target, execution, outcome);
    lab->has_failed = !has_run && !interrupt_signal();
    EACH_RESOURCE (kind)
        if (outcome->unmeasured_kinds >> kind & 1)
            tell_once("the %s of %s can't be measured, so its growth goes unseen",
                      resources[kind].verdict, target->path);
    if (!has_run)
        outcome_free(outcome);
    return has_run;
}

struct reading lab_reading_of(const struct outcome *outcome, const struct settings *settings) {
    bool is_overflow =
        outcome->verdict == VERDICT_CRASH && !strcmp(outcome_type(outcome), OUTCOME_OVERFLOW_TYPE);
    struct reading reading = {.size = outcome->size,
                              .runs = 1,
                              .verdict = is_overflow ? VERDICT_STACK : outcome->verdict,
                              .resident = outcome->resident_peak};
    EACH_RESOURCE (kind) {
        reading.used[kind] = outcome->used[kind];
        reading.unmeasured |= (unsigned)!resource_is_on(settings, kind) << kind;
    }
    return reading;
}

static bool read_content(struct lab *lab, const struct execution *execution,
                         struct reading *reading, int *status) {
    struct outcome outcome;
    uint64_t started_ns = machine_now_ns();
    if (!run(lab, &lab->target, execution, &outcome))
        return false;
    *reading = lab_reading_of(&outcome, &lab->target.budget.settings);
    reading->size = execution->content.size;
    reading->wall_ns = machine_now_ns() - started_ns;
    *status = outcome.status;
    outcome_free(&outcome);
    return true;
}

// Returns whether it ran to its end.
static bool read_empty(struct lab *lab, struct station *station, bool is_served) {
    struct execution execution = {.input = station->carrier,
                                  .content = {"", 0},
                                  .server = is_served ? &station->server : NULL};
    struct curve curve = {0};
    struct reading reading;
    for (int i = 0; i < EMPTY_RUNS && !curve.wall.count; i++) {
        if (!read_content(lab, &execution, &reading, &(int){0}))
            return false;
        reading.count = 1;
        curve_add(&curve, &reading);
    }
    lab->start_ns = curve.base.runs ? curve.base.wall_ns : lab->start_ns;
    station->empty[is_served] = curve.base;
    return !curve.wall.count;
}

static void start_server(struct lab *lab, struct station *station) {
    if (!server_start(&station->server, &lab->target, station->carrier))
        return;
    set_floor(&lab->target, RESOURCE_TIME, SERVED_EMPTY_NS + 2 * lab->start_ns);
    if (!read_empty(lab, station, true))
        server_stop(&station->server);
}

static char *make_carrier(const char *extension) {
    FREED char *name = memory_format("carriers-%d", gettid());
    FREED char *folder = cleanup_make_folder(name);
    char *path = folder ? memory_format("%s/input%s", folder, extension ? extension : "") : NULL;
    if (path && files_write(path, "", 0))
        return path;
    free(path);
    return NULL;
}

static struct station *station_for(struct lab *lab, const struct pattern *pattern) {
    const char *extension = lab->target.takes_path ? pattern->extension : NULL;
    LIST_EACH (station, &lab->stations)
        if (station->extension == extension)
            return station;
    LIST_ADD(&lab->stations, {.extension = extension, .carrier = make_carrier(extension)});
    struct station *station = &lab->stations.items[lab->stations.count - 1];
    lab->has_failed |= !station->carrier;
    set_floor(&lab->target, RESOURCE_TIME, usual_limit(lab, RESOURCE_TIME));
    if (read_empty(lab, station, false) && lab->wants_server && lab->stations.count <= SERVERS_MAX)
        start_server(lab, station);
    return station;
}

bool lab_idle(struct lab *lab, const struct pattern *pattern, struct reading *reading) {
    const struct station *station = station_for(lab, pattern);
    *reading = station->empty[lab->wants_server && station->server.pid];
    return !lab_is_over(lab);
}

// Whether the served run, readings[1], did about as much work as the one in a new process. It may
// not have: a target that took its input's size before the fork server started now reads nothing.
static bool do_agree(const struct station *station, const struct reading readings[2]) {
    uint64_t net[2][RESOURCES];
    for (int served = 0; served < 2; served++)
        EACH_RESOURCE (kind)
            net[served][kind] =
                budget_subtract(readings[served].used[kind], station->empty[served].used[kind]);
    uint64_t noise_ns = budget_max(station->empty[0].used[RESOURCE_TIME], 2 * UNITS_MS);
    return net[1][RESOURCE_WRITTEN] + 256 >= net[0][RESOURCE_WRITTEN] / 2 &&
           (net[1][RESOURCE_BYTES] || net[0][RESOURCE_BYTES] < readings->size / 2) &&
           net[1][RESOURCE_TIME] >= budget_subtract(net[0][RESOURCE_TIME], noise_ns) / 8;
}

// Now and then the same input runs in a new process too. If the two differ, the server has to go.
static void audit(struct lab *lab, struct station *station, struct execution execution,
                  const struct reading *served, int served_status) {
    struct reading readings[2] = {[1] = *served};
    int status;
    execution.server = NULL;
    set_floor(&lab->target, RESOURCE_TIME,
              lab->target.budget.settings.time_ns + 2 * station->empty[0].used[RESOURCE_TIME]);
    if (!read_content(lab, &execution, readings, &status) || readings->verdict != VERDICT_OK)
        return;
    station->audits++;
    if (served->verdict == VERDICT_OK && status == served_status && do_agree(station, readings))
        return;
    station->audits = 0;
    if (++station->mismatches >= MISMATCHES_MAX)
        server_stop(&station->server);
}

bool lab_read(struct lab *lab, const struct pattern *pattern, uint64_t count, uint64_t time_ns,
              struct reading *reading) {
    struct station *station = station_for(lab, pattern);
    size_t size;
    FREED char *data = pattern_render(pattern, count, &size);
    struct execution execution = {.input = station->carrier,
                                  .content = {data, size},
                                  .server = lab->wants_server ? &station->server : NULL};
    int status;
    set_floor(&lab->target, RESOURCE_TIME, time_ns);
    if (!read_content(lab, &execution, reading, &status))
        return false;
    reading->count = count;
    if (execution.server && station->server.pid &&
        outcome_resource_of(reading->verdict) == RESOURCES && count > 1 &&
        (station->audits < FIRST_AUDITS * (1 + 8 * station->mismatches) ||
         ++station->runs % RUNS_PER_AUDIT == 0))
        audit(lab, station, execution, reading, status);
    return true;
}

bool lab_judge(struct lab *lab, struct target *judge, const struct pattern *pattern, uint64_t count,
               unsigned overshoot, struct outcome *outcome) {
    const struct station *station = station_for(lab, pattern);
    size_t size;
    FREED char *data = pattern_render(pattern, count, &size);
    return run(lab, judge,
               &(struct execution){
                   .input = station->carrier, .content = {data, size}, .overshoot = overshoot},
               outcome);
}

// It runs in a new process, so it is allowed the start-up that a server's child is spared.
bool lab_provoke(struct lab *lab, const struct pattern *pattern, uint64_t count, enum resource kind,
                 uint64_t limit, struct outcome *outcome) {
    const struct station *station = station_for(lab, pattern);
    struct target judge = target_copy(&lab->target);
    set_floor(
        &judge, RESOURCE_TIME,
        budget_max(usual_limit(lab, RESOURCE_TIME), 10 * station->empty[0].used[RESOURCE_TIME]));
    if (kind < RESOURCES)
        set_floor(&judge, kind, limit + 2 * station->empty[0].used[kind]);
    bool has_run = lab_judge(lab, &judge, pattern, count,
                             kind == RESOURCE_TIME ? PROVOKED_OVERSHOOT : 1, outcome);
    target_free(&judge);
    return has_run;
}
