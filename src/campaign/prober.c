// Probes a file.
#include "campaign/prober.h"

#include <inttypes.h>
#include <math.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "binary/calls.h"
#include "binary/symbols.h"
#include "core/budget.h"
#include "probe/mends.h"
#include "report/outcome_text.h"
#include "run/batch.h"
#include "run/startup.h"

#define INPUT_MAX (64 * BUDGET_MIB)
#define EXECUTIONS_KEPT 100      // at most, for naming the sites and confirming the findings
#define EXECUTIONS_OF_STREAM 100 // at least
#define RISE_MOST 65536          // by which a field is raised, so that its site is reached
#define RISE_LEAST 16

static void make_room(const struct probe *probe) {
    if (!probe->pace)
        progress_clear();
}

static bool run_copy(struct probe *probe, const uint8_t *data, size_t size,
                     struct execution execution, struct outcome *outcome) {
    *outcome = (struct outcome){0};
    FREED void *file = probe->envelope.kind ? envelope_close(&probe->envelope, data, &size) : NULL;
    execution.input = probe->path;
    execution.content = (struct content){file ? file : data, size};
    execution.overshoot = execution.profile ? 1 : OUTCOME_MARGIN_OVERSHOOT;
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

static void print_mended(const struct probe *probe, const struct change *changes, size_t count) {
    LIST_EACH (link, &probe->experiment.structure.links)
        if (edits_growth(link, changes, count, probe->experiment.base))
            fprintf(probe->out, "    with the length or offset at byte %zu mended\n",
                    link->field.offset);
}

// Confirmed in an ordinary run, without the cost of watching every request.
static bool note_finding(void *context, const uint8_t *data, size_t size,
                         const struct change *changes, size_t count) {
    struct probe *probe = context;
    const struct settings *settings = &probe->target->budget.settings;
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
        FREED char *shown = quote_printable(path);
        FREED char *headline = outcome_headline_and_reach(&outcome, settings);
        if (!files_make_folder(probe->output) || !files_write(path, data, size)) {
            probe->has_failed = true;
            outcome_free(&outcome);
            return false;
        }
        probe->has_found = true;
        make_room(probe);
        fprintf(probe->out, "  wrote %s, with", shown);
        for (size_t i = 0; i < count; i++) {
            fprintf(probe->out, "%s %" PRIu64 " at byte %zu", i ? " and" : "", changes[i].value,
                    changes[i].field.offset);
            LIST_ADD(&probe->used_offsets, changes[i].field.offset);
        }
        fprintf(probe->out, ": %s\n", headline);
        print_mended(probe, changes, count);
        symbols_resolve();
        json_array_append_new(json_object_get(probe->result, "written"),
                              outcome_json(path, &outcome, settings));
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

static void add_to_result(const struct probe *probe, const char *key, json_t *entry) {
    if (probe->envelope.kind)
        json_set_amount(entry, "stream", probe->envelope.start);
    json_array_append_new(json_object_get(probe->result, key), entry);
}

static void report_field(struct probe *probe, const struct field *field, const uint8_t *original,
                         bool is_at_fault) {
    struct trace trace = find_stack(probe, field);
    FREED char *description = field_describe(field, original);
    FREED char *place = calls_text(&trace);
    make_room(probe);
    fprintf(probe->out, "  %s%s, at %s\n", is_at_fault ? "at fault: " : "", description,
            *place ? place : "an unknown place");
    json_t *entry = json_pack(
        "{sI sI si ss sf sb ss so}", "offset", (json_int_t)field->offset, "length",
        (json_int_t)field->length, "first_bit", field->shift, "encoding", field_encoding(field),
        field->kind == FIELD_EXPONENT ? "doubles_every" : "bytes_per_unit", field->unit, "at_fault",
        is_at_fault, "description", description, "stack", outcome_json_of_trace(&trace));
    if (field->kind <= FIELD_BIG)
        json_set_amount(entry, "bits", field->bits);
    json_set_amount(entry, "value", field_get(field, original));
    add_to_result(probe, "fields", entry);
    free(trace.frames.items);
}

static bool has_written(const struct probe *probe) {
    return probe->used_offsets.count;
}

static bool is_in_a_finding(const struct probe *probe, const struct field *field) {
    LIST_EACH (offset, &probe->used_offsets)
        if (field_overlaps(field, *offset, 1))
            return true;
    return false;
}

static struct units_text format_bytes(double bytes) {
    return units_size((uint64_t)fmin(bytes, 0x1p63));
}

static void report_reach(const struct probe *probe, const struct reach *reach) {
    static const char *const stops[][2] = {
        [STOP_RUNS] = {"executions", "the executions ran out"},
        [STOP_FULL] = {"full", "the field holds no more"},
        [STOP_REFUSED] = {"refused", "the parser refuses more"},
        [STOP_LENGTH] = {"length", "the parser refused each way of making the field longer"},
        [STOP_LEVEL] = {"level", "more changes nothing"},
        [STOP_NARROW] = {"narrow", "that is too near the budget to be sure of"},
        [STOP_SWEPT] = {"swept", "no other value of that byte costs more"},
        [STOP_FINDING] = {"finding", NULL},
    };
    const struct change *change = &reach->change;
    json_t *entry = json_pack("{sI ss}", "offset", (json_int_t)change->field.offset, "stopped_by",
                              stops[reach->stop][0]);
    json_set_amount(entry, "value", change->value);
    json_set_amount(entry, "bytes", (uint64_t)fmin(reach->total, 0x1p63));
    add_to_result(probe, "pushed", entry);
    if (reach->stop != STOP_FINDING && !is_in_a_finding(probe, &change->field))
        fprintf(probe->out, "  got to %s, with %" PRIu64 " at byte %zu: %s\n",
                format_bytes(reach->total).text, change->value, change->field.offset,
                stops[reach->stop][1]);
}

static void push_fields(struct probe *probe) {
    struct push push = locate_push(&probe->experiment);
    double most = 0;
    make_room(probe);
    LIST_EACH (reach, &push.reaches) {
        // A byte that no field explains is worth a line only if it was tried.
        if (probe->has_failed ||
            (!experiment_bits_taken(&probe->experiment, reach->change.field.offset) &&
             reach->stop == STOP_RUNS))
            continue;
        report_reach(probe, reach);
        most = fmax(most, reach->total);
    }
    bool has_fallen_short = most > 0 && !has_written(probe);
    if (has_fallen_short && push.total > fmax(most, probe->experiment.baseline.total))
        fprintf(probe->out, "  got to %s, with several fields together: %s\n",
                format_bytes(push.total).text,
                experiment_is_spent(&probe->experiment) ? "the executions ran out"
                                                        : "each is at its limit");
    if (has_fallen_short)
        fprintf(probe->out, "  nothing was written: the budget allows %s\n",
                format_bytes((double)resource_allowed(&probe->target->budget.settings,
                                                      RESOURCE_BYTES, probe->experiment.size))
                    .text);
    free(push.reaches.items);
}

static void report_silence(const struct probe *probe) {
    const struct experiment *experiment = &probe->experiment;
    if (experiment->baseline.is_over_budget)
        fputs("  no change was found that brings it within budget\n", probe->out);
    else if (!experiment->fields.count && !has_written(probe))
        fputs("  no field was found that decides a request\n", probe->out);
    if (probe->has_narrow_finding && !has_written(probe))
        fputs("  a change broke the budget, but too narrowly to be sure to do so again, so it "
              "isn't written; a tighter budget would keep it\n",
              probe->out);
}

static void report_gaps(const struct probe *probe, struct left_out left_out) {
    if (left_out.compressed)
        fprintf(probe->out,
                "  %zu bytes look compressed, and were changed only in blocks, which raised no "
                "request\n",
                left_out.compressed);
    if (left_out.count)
        fprintf(probe->out,
                "  %zu of the %zu bytes were left out, from byte %zu on; --executions raises the "
                "effort\n",
                left_out.count, probe->experiment.size, left_out.first);
    if (left_out.count && left_out.records)
        fprintf(probe->out,
                "  it has about %zu records, and those unlike the rest were tried first\n",
                left_out.records);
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
    LIST_EACH (field, &experiment->fields)
        report_field(probe, field, original,
                     is_finding &&
                         (field->site == culprit ||
                          field_get(field, original) != field_get(field, experiment->base)));
    if (probe->output && !experiment->baseline.is_over_budget)
        push_fields(probe);
    make_room(probe);
    left_out.compressed = budget_subtract(left_out.compressed, opened);
    if (!probe->has_failed) {
        report_silence(probe);
        report_gaps(probe, left_out);
    }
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

// The streams share the runs that are left, as far as those go.
static void examine_streams(struct probe *probe, const struct streams *streams) {
    size_t left_out = 0;
    LIST_EACH (stream, &streams->list) {
        bool has_runs = executions_left(probe) >= EXECUTIONS_OF_STREAM;
        if (has_runs)
            probe->envelope = mends_find(streams, stream, ends_as_file_does, probe);
        make_room(probe);
        if (has_runs)
            fprintf(probe->out, "  the %s stream at byte %zu holds %zu bytes%s\n",
                    envelope_names[stream->kind], stream->start, stream->content_size,
                    probe->envelope.kind ? ", which the next lines count from:"
                                         : ", but the parser refused it once deflated again");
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
    if (left_out)
        fprintf(probe->out, "  %zu more stream%s left out; --executions raises the effort\n",
                left_out, left_out == 1 ? " was" : "s were");
}

static void report_effort(const struct probe *probe) {
    make_room(probe);
    if (probe->has_failed) {
        fprintf(probe->out, "  cut short after %zu executions, so fields may be missing\n",
                probe->executions);
        return;
    }
    fprintf(probe->out, "  %zu executions, %zu checksum%s repaired\n", probe->executions,
            probe->checksums, plural(probe->checksums));
    json_set_amount(probe->result, "executions", probe->executions);
    json_set_amount(probe->result, "bytes_compressed", probe->gaps.compressed);
    json_set_amount(probe->result, "bytes_left_out", probe->gaps.count);
}

// Returns whether experiments can tell anything about it.
static bool introduce(struct probe *probe, size_t size) {
    enum verdict verdict = probe->verdict;
    FREED char *shown = quote_printable(probe->path);
    make_room(probe);
    fprintf(probe->out, "%s: %zu bytes, %s\n", shown, size,
            verdict == VERDICT_CRASH  ? "a crash"
            : verdict == VERDICT_HANG ? "a hang"
            : verdict != VERDICT_OK   ? "over budget"
            : probe->status           ? "within budget, but the command exits non-zero on it"
                                      : "within budget");
    json_object_set_new(probe->result, "over_budget",
                        json_boolean(outcome_resource_of(verdict) == RESOURCE_BYTES));
    probe->has_found |= verdict != VERDICT_OK;
    // Every experiment would be as slow, and time has no call site.
    if (verdict == VERDICT_HANG || verdict == VERDICT_TIME)
        fputs("  it runs out of time, and probe sees only the sizes of requests\n", probe->out);
    else if (verdict == VERDICT_WRITTEN || verdict == VERDICT_STACK)
        fprintf(probe->out,
                "  it breaks the %s budget, and probe sees only the sizes of requests\n",
                outcome_verdict_name(verdict));
    else
        return true;
    return false;
}

static void investigate(struct probe *probe, const uint8_t *data, size_t size) {
    struct streams streams = streams_find(data, size);
    size_t opened = 0;
    LIST_EACH (stream, &streams.list)
        opened += stream->end - stream->start;
    if (streams.is_too_large && probe->verdict == VERDICT_OK) {
        probe->has_failed = !streams_refuse(probe->path);
    } else if (introduce(probe, size)) {
        examine(probe, data, size, executions_left(probe) / (opened ? 2 : 1), opened);
        examine_streams(probe, &streams);
        report_effort(probe);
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
    if (!probe->has_failed && probe->verdict == VERDICT_OK &&
        result.outcome.used[RESOURCE_TIME] > SERVER_SLOW_START_NS &&
        service_measure(&probe->service, target, probe->path) &&
        probe->service.idle[0].used[RESOURCE_TIME] > SERVER_SLOW_START_NS)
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
