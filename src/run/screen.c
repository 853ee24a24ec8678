// Spares a target's start-up for the inputs that clearly pass.
#include "run/screen.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"
#include "core/budget.h"
#include "run/leaks.h"

#define PASSES_PER_START 8 // in new processes; a server that fails then costs little beside them
#define FIRST_CHECKS 3
#define PASSES_PER_CHECK 128
#define INPUT_MAX BUDGET_MIB

static void close_lane(struct lane *lane) {
    server_stop(&lane->server);
    free(lane->kind);
    free(lane->input);
    *lane = (struct lane){0};
}

void screen_close(struct screen *screen) {
    for (size_t i = 0; i < SCREEN_LANES; i++)
        close_lane(&screen->lanes[i]);
}

static bool sees_name(const struct target *target) {
    return target->takes_path && target->guard != &harness_guard;
}

// A new kind takes the place of the one that has had the fewest inputs.
static struct lane *lane_for(struct screen *screen, const struct target *target,
                             const char *input) {
    const char *name = files_base_name(input);
    FREED char *kind = memory_format("%.*s%s", (int)(name - input), input,
                                     sees_name(target) ? strchrnul(name, '.') : "");
    struct lane *least = screen->lanes;
    for (struct lane *lane = screen->lanes; lane < screen->lanes + SCREEN_LANES; lane++) {
        if (lane->kind && !strcmp(lane->kind, kind))
            return lane;
        least = lane->passes < least->passes ? lane : least;
    }
    close_lane(least);
    *least = (struct lane){
        .kind = memory_string(kind), .fresh_ns = BUDGET_NONE, .wait = PASSES_PER_START};
    return least;
}

static bool is_clear_pass(const struct outcome *outcome) {
    return outcome_has_passed(outcome) && !outcome->is_incomplete && outcome_share(outcome) < 0.5;
}

static void stop(struct screen *screen, const struct target *target, const char *reason) {
    static _Atomic bool has_told;
    screen->is_off = true;
    if (reason && !atomic_exchange(&has_told, true))
        inform("%s is started afresh for each input, because %s", target->path, reason);
}

// A target may read files that are named after its input, as a.idx is after a.dat.
static bool is_servable(const struct target *target, const char *input) {
    struct room *room = stage_room(target);
    return room && room_show_all_beside(room, input) &&
           !(sees_name(target) && mirror_has_namesake(&room->beside, files_base_name(input)));
}

static bool start(struct screen *screen, struct lane *lane, const struct target *target,
                  const char *input) {
    free(lane->input);
    // Under the name of a real file, it would hide that file from an input that includes it.
    const char *name = files_base_name(input);
    lane->input = sees_name(target) ? memory_format("%.*sinput-%d%s", (int)(name - input), input,
                                                    getpid(), strchrnul(name, '.'))
                                    : memory_string(input);
    const char *obstacle = server_start(&lane->server, target, lane->input);
    obstacle = obstacle ? obstacle : leaks_find(&lane->server);
    if (obstacle)
        stop(screen, target, obstacle);
    return !obstacle;
}

// Returns whether there is an outcome. It is charged the start-up that a new process would be.
static bool try_fork(struct screen *screen, struct lane *lane, struct target *target,
                     struct execution execution, struct outcome *outcome) {
    uint64_t size = execution.content.size;
    if (lane->wait || (!execution.content.data && !files_size(execution.input, &size)) ||
        size > INPUT_MAX || !is_servable(target, execution.input) ||
        (!lane->server.pid && !start(screen, lane, target, execution.input)))
        return false;
    FREED char *data = execution.content.data ? NULL : memory_zeroed(size + 1, 1);
    if (data && files_read_start(execution.input, data, size + 1) != size)
        return false;
    execution.content = data ? (struct content){data, size} : execution.content;
    execution.input = lane->input;
    execution.server = &lane->server;
    execution.overshoot = 1;
    bool has_run = execute(target, &execution, outcome) && lane->server.pid;
    if (has_run && lane->server.channel.shared->server.has_residue)
        stop(screen, target, "one input would leave bytes in a pipe for the next");
    if (!has_run || screen->is_off) {
        lane->wait = PASSES_PER_START;
        outcome_free(outcome);
        return false;
    }
    EACH_RESOURCE (kind) {
        uint64_t startup = server_startup(&lane->server, kind);
        outcome->used[kind] = kind == RESOURCE_STACK ? budget_max(outcome->used[kind], startup)
                                                     : budget_add(outcome->used[kind], startup);
    }
    outcome->was_forked = true;
    return true;
}

// Each way in which the target can end is checked when it first comes up.
static bool is_check_due(struct lane *lane, const struct outcome *forked) {
    unsigned status = WEXITSTATUS(forked->status);
    bool is_new = !(lane->checked_statuses[status / 64] >> status % 64 & 1);
    lane->checked_statuses[status / 64] |= UINT64_C(1) << status % 64;
    return is_new || lane->passes < PASSES_PER_START + FIRST_CHECKS ||
           lane->passes % PASSES_PER_CHECK == 0;
}

// The sums may differ a little: the paths do, a runtime's threads race, and a fork's standard input
// was a pipe at first. A new process that is far slower has done more.
static bool do_agree(const struct outcome *fresh, const struct outcome *forked) {
    if (!outcome_has_passed(fresh) || !outcome_has_passed(forked) ||
        fresh->status != forked->status)
        return false;
    EACH_RESOURCE (kind) {
        uint64_t most = budget_max(fresh->used[kind], forked->used[kind]);
        uint64_t least = budget_min(fresh->used[kind], forked->used[kind]);
        if (resources[kind].is_summed && most - least > most / 8 + fresh->size)
            return false;
    }
    return fresh->used[RESOURCE_TIME] < 4 * forked->used[RESOURCE_TIME] + SERVER_SLOW_START_NS;
}

bool screen_execute(struct screen *screen, struct target *target, const struct execution *execution,
                    struct outcome *outcome) {
    if (screen->is_off || !target->guard->can_serve || execution->hashes_output ||
        execution->is_untimed)
        return execute(target, execution, outcome);
    struct lane *lane = lane_for(screen, target, execution->input);
    struct outcome forked = {0};
    bool has_forked = try_fork(screen, lane, target, *execution, &forked);
    if (has_forked && is_clear_pass(&forked) && !is_check_due(lane, &forked)) {
        lane->passes++;
        *outcome = forked;
        return true;
    }
    bool has_run = execute(target, execution, outcome);
    if (has_run && has_forked && (is_clear_pass(&forked) || is_clear_pass(outcome)) &&
        !do_agree(outcome, &forked)) {
        screen->has_erred = true;
        stop(screen, target, "a fork of it doesn't do what a new process does");
    }
    // Forks that save nothing never take longer than the new processes between them.
    if (has_forked && !is_clear_pass(&forked))
        lane->wait = forked.wall_ns / lane->fresh_ns;
    outcome_free(&forked);
    if (has_run && is_clear_pass(outcome)) {
        lane->passes++;
        lane->wait -= lane->wait > 0;
        lane->fresh_ns = budget_min(lane->fresh_ns, outcome->wall_ns);
        if (target->guard != &harness_guard && outcome->cpu_ns < SERVER_SLOW_START_NS)
            stop(screen, target, NULL);
    }
    return has_run;
}
