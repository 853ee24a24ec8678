// Probes a file.
#include "campaign/prober.h"

#include <inttypes.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/terminal.h"
#include "binary/symbols.h"
#include "campaign/account.h"
#include "core/budget.h"
#include "probe/mends.h"
#include "run/batch.h"
#include "run/startup.h"

#define INPUT_MAX (64 * BUDGET_MIB)
#define EXECUTIONS_KEPT 100      // at most, for naming the sites and confirming the findings
#define EXECUTIONS_OF_STREAM 100 // at least
#define RISE_MOST 65536          // by which a field is raised, so that its site is reached
#define RISE_LEAST 16

static bool run_copy(struct probe *probe, const uint8_t *data, size_t size,
                     struct execution execution, struct outcome *outcome) {
    *outcome = (struct outcome){0};
    FREED void *file = probe->envelope.kind ? envelope_close(&probe->envelope, data, &size) : NULL;
    execution.input = probe->path;
    execution.content = (struct content){file ? file : data, size};
    execution.overshoot = execution.profile ? 1 : OUTCOME_MARGIN_OVERSHOOT;
    execution.is_called_off = probe->pace ? &probe->pace->is_over : NULL;
    probe->executions++;
    if (probe->pace)
        probe->has_failed |= !pace_keep(probe->pace, &probe->rested_ns);
    else
        progress_show(files_base_name(probe->path), probe->executions, probe->executions_max);
    struct target *target = probe->target;
    probe->has_failed =
        probe->has_failed ||
        !(execution.profile ? service_execute(&probe->service, target, execution, outcome)
                            : execute(target, &execution, outcome));
    return !probe->has_failed;
}

static const struct profile *run_experiment(void *context, const uint8_t *data, size_t size,
                                            int *status) {
    struct probe *probe = context;
    struct outcome outcome;
    bool has_run =
        run_copy(probe, data, size, (struct execution){.profile = &probe->profile}, &outcome);
    *status = outcome.status;
    outcome_free(&outcome);
    return has_run && probe->executions < probe->executions_max ? &probe->profile : NULL;
}

// Confirmed in an ordinary run, without the cost of watching every request.
static bool note_finding(void *context, const uint8_t *data, size_t size,
                         const struct change *changes, size_t count) {
    struct probe *probe = context;
    struct outcome outcome;
    bool is_confirmed = run_copy(probe, data, size, (struct execution){0}, &outcome) &&
                        outcome_breaks_budget(&outcome);
    probe->has_narrow_finding |= is_confirmed && !outcome_has_margin(&outcome);
    is_confirmed = is_confirmed && outcome_has_margin(&outcome);
    if (is_confirmed) {
        FREED void *file =
            probe->envelope.kind ? envelope_close(&probe->envelope, data, &size) : NULL;
        data = file ? file : data;
        // A campaign's report takes the time from the name, as it does for AFL++'s files.
        FREED char *tag =
            probe->pace ? memory_format(",time:%" PRIu64 ",orig:", pace_note_find(probe->pace))
                        : memory_string("-");
        FREED char *path = memory_format("%s/%08" PRIx32 "%s%.200s", probe->output,
                                         (uint32_t)hash_bytes(HASH_START, data, size), tag,
                                         files_base_name(probe->path));
        if (!files_make_folder(probe->output) || !files_write(path, data, size)) {
            probe->has_failed = true;
            outcome_free(&outcome);
            return false;
        }
        probe->has_found = true;
        for (size_t i = 0; i < count; i++)
            LIST_ADD(&probe->used_offsets, changes[i].field.offset);
        account_of_finding(probe, path, &outcome, changes, count);
    }
    outcome_free(&outcome);
    return is_confirmed;
}

static void watch_site(struct probe *probe, const struct change *change, struct trace *trace) {
    struct experiment *experiment = &probe->experiment;
    struct outcome outcome;
    experiment_build(experiment, change, 1);
    run_copy(probe, experiment->last, experiment->last_size,
             (struct execution){
                 .profile = &probe->profile, .watched_key = change->field.site, .watched = trace},
             &outcome);
    outcome_free(&outcome);
}

// A site may be reached only once the field is larger, though not too large for the parser.
static struct trace find_stack(struct probe *probe, const struct field *field) {
    struct experiment *experiment = &probe->experiment;
    struct trace trace = {0};
    uint64_t value = field_get(field, experiment->base);
    unsigned rise = observation_bytes(&experiment->baseline, field->site) > 0 ? 0 : RISE_MOST;
    while (!trace.frames.count && probe->executions < probe->executions_max) {
        struct change larger = {*field, field_raised(field, value, (double)value + rise)};
        watch_site(probe, &larger, &trace);
        if (rise <= RISE_LEAST)
            break;
        rise /= 16;
    }
    symbols_resolve();
    return trace;
}

// Experiments on the file, or on the content of its envelope. `opened` is how many of its bytes are
// streams that get experiments of their own.
static void examine(struct probe *probe, const uint8_t *original, size_t size, size_t runs,
                    size_t opened) {
    struct experiment *experiment = &probe->experiment;
    *experiment = (struct experiment){.run = run_experiment,
                                      .note_finding = note_finding,
                                      .context = probe,
                                      .runs_max = runs - budget_min(runs / 10, EXECUTIONS_KEPT)};
    probe->has_narrow_finding = false;
    probe->used_offsets.count = 0;
    if (!experiment_start(experiment, original, size)) {
        experiment_free(experiment);
        return;
    }
    bool is_finding = experiment->baseline.is_over_budget;
    experiment_find_checksums(experiment);
    uint32_t culprit = is_finding ? locate_tame(experiment) : 0;
    struct left_out left_out = locate_fields(experiment);
    LIST_EACH (field, &experiment->fields) {
        struct trace trace = find_stack(probe, field);
        account_of_field(probe, field, &trace, original,
                         is_finding &&
                             (field->site == culprit ||
                              field_get(field, original) != field_get(field, experiment->base)));
        free(trace.frames.items);
    }
    if (probe->output && !experiment->baseline.is_over_budget) {
        struct push push = locate_push(experiment);
        account_of_push(probe, &push);
        free(push.reaches.items);
    }
    left_out.compressed = budget_subtract(left_out.compressed, opened);
    if (!probe->has_failed)
        account_of_gaps(probe, left_out);
    probe->gaps.compressed += left_out.compressed;
    probe->gaps.count += left_out.count;
    probe->checksums += experiment->structure.checksums.count;
    experiment_free(experiment);
}

static size_t executions_left(const struct probe *probe) {
    return probe->has_failed ? 0 : budget_subtract(probe->executions_max, probe->executions);
}

static bool ends_as_file_does(void *context, const void *data, size_t size) {
    struct probe *probe = context;
    struct outcome outcome = {0};
    bool is_same = executions_left(probe) &&
                   run_copy(probe, data, size, (struct execution){0}, &outcome) &&
                   outcome.verdict == probe->verdict && outcome.status == probe->status;
    outcome_free(&outcome);
    return is_same;
}

// The streams share the runs that are left, as far as those go. Returns how many were left out.
static size_t examine_streams(struct probe *probe, const struct streams *streams) {
    size_t left_out = 0;
    LIST_EACH (stream, &streams->list) {
        bool has_runs = executions_left(probe) >= EXECUTIONS_OF_STREAM;
        if (has_runs) {
            probe->envelope = mends_find(streams, stream, ends_as_file_does, probe);
            account_of_stream(probe, stream);
        }
        if (probe->envelope.kind) {
            FREED uint8_t *content = streams_inflate(streams, stream, SIZE_MAX);
            size_t share = executions_left(probe) /
                           (size_t)(streams->list.items + streams->list.count - stream);
            examine(probe, content, stream->content_size,
                    budget_min(budget_max(share, EXECUTIONS_OF_STREAM), executions_left(probe)), 0);
        } else {
            probe->gaps.compressed += stream->end - stream->start;
        }
        left_out += !has_runs && !probe->has_failed;
        envelope_free(&probe->envelope);
    }
    return left_out;
}

static void investigate(struct probe *probe, const uint8_t *data, size_t size) {
    struct streams streams = streams_find(data, size);
    size_t opened = 0;
    probe->has_found |= probe->verdict != VERDICT_OK;
    LIST_EACH (stream, &streams.list)
        opened += stream->end - stream->start;
    if (streams.is_too_large && probe->verdict == VERDICT_OK) {
        probe->has_failed = !streams_refuse(probe->path);
    } else if (account_of_file(probe, size)) {
        examine(probe, data, size, executions_left(probe) / (opened ? 2 : 1), opened);
        account_of_effort(probe, examine_streams(probe, &streams));
    }
    free(streams.list.items);
}

// The file's own verdict is from a new process. Its experiments are served if it passes, and if the
// start-up is slow. That isn't done for nothing, since a fork's profile lacks the earlier requests.
static bool judge_file(struct probe *probe, const char *data, size_t size) {
    struct target *target = probe->target;
    struct result result = {.path = (char *)probe->path};
    bool is_judged =
        run_copy(probe, (const uint8_t *)data, size, (struct execution){0}, &result.outcome) &&
        batch_is_judged(&(result_list){&result, 1});
    enum resource kind = outcome_resource_of(result.outcome.verdict);
    const char *excess =
        is_judged && kind < RESOURCES ? startup_excess(target, probe->path, kind) : NULL;
    probe->verdict = result.outcome.verdict;
    probe->status = result.outcome.status;
    outcome_free(&result.outcome);
    probe->has_failed = !is_judged || (excess && !fail("%s", excess));
    // A harness's start-up isn't charged, so a fork of it lacks nothing.
    bool is_harness = target->guard == &harness_guard;
    if (!probe->has_failed && probe->verdict == VERDICT_OK &&
        (is_harness || result.outcome.used[RESOURCE_TIME] > SERVER_SLOW_START_NS) &&
        service_measure(&probe->service, target, probe->path) &&
        (is_harness || probe->service.idle[0].used[RESOURCE_TIME] > SERVER_SLOW_START_NS))
        service_start(&probe->service, target, probe->path);
    return !probe->has_failed;
}

void prober_run(struct probe *probe, const char *path, json_t *results) {
    probe->path = path;
    size_t size;
    FREED char *data = files_read(probe->path, INPUT_MAX, &size);
    probe->has_failed = !data;
    probe->executions = probe->checksums = 0;
    probe->gaps = (struct left_out){0};
    probe->result = json_pack("{s[] s[] s[]}", "fields", "written", "pushed");
    json_set_path(probe->result, "path", probe->path);
    json_array_append_new(results, probe->result);
    if (data && judge_file(probe, data, size))
        investigate(probe, (uint8_t *)data, size);
    service_stop(&probe->service);
    free(probe->used_offsets.items);
    probe->used_offsets.items = NULL;
    probe->used_offsets.count = 0;
}
