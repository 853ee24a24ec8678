// Tells what probing a file shows.
#include "campaign/account.h"

#include <inttypes.h>
#include <math.h>

#include "base/quote.h"
#include "base/terminal.h"
#include "binary/calls.h"
#include "binary/symbols.h"
#include "report/outcome_text.h"

static void make_room(const struct probe *probe) {
    if (!probe->pace)
        progress_clear();
}

static void print_mended(const struct probe *probe, const struct change *changes, size_t count) {
    LIST_EACH (link, &probe->experiment.structure.links)
        if (edits_growth(link, changes, count, probe->experiment.base))
            fprintf(probe->out, "    with the length or offset at byte %zu mended\n",
                    link->field.offset);
}

void account_of_finding(const struct probe *probe, const char *path, const struct outcome *outcome,
                        const struct change *changes, size_t count) {
    const struct settings *settings = &probe->target->budget.settings;
    FREED char *shown = quote_printable(path);
    FREED char *headline = outcome_headline_and_reach(outcome, settings);
    make_room(probe);
    fprintf(probe->out, "  wrote %s, with", shown);
    for (size_t i = 0; i < count; i++)
        fprintf(probe->out, "%s %" PRIu64 " at byte %zu", i ? " and" : "", changes[i].value,
                changes[i].field.offset);
    fprintf(probe->out, ": %s\n", headline);
    print_mended(probe, changes, count);
    symbols_resolve();
    json_array_append_new(json_object_get(probe->result, "written"),
                          outcome_json(path, outcome, settings));
}

static void add_to_result(const struct probe *probe, const char *key, json_t *entry) {
    if (probe->envelope.kind)
        json_set_amount(entry, "stream", probe->envelope.start);
    json_array_append_new(json_object_get(probe->result, key), entry);
}

void account_of_field(const struct probe *probe, const struct field *field,
                      const struct trace *trace, const uint8_t *original, bool is_at_fault) {
    FREED char *description = field_describe(field, original);
    FREED char *place = calls_text(trace);
    make_room(probe);
    fprintf(probe->out, "  %s%s, at %s\n", is_at_fault ? "at fault: " : "", description,
            *place ? place : "an unknown place");
    json_t *entry = json_pack(
        "{sI sI si ss sf sb ss so}", "offset", (json_int_t)field->offset, "length",
        (json_int_t)field->length, "first_bit", field->shift, "encoding", field_encoding(field),
        field->kind == FIELD_EXPONENT ? "doubles_every" : "bytes_per_unit", field->unit, "at_fault",
        is_at_fault, "description", description, "stack", outcome_json_of_trace(trace));
    if (field->kind <= FIELD_BIG)
        json_set_amount(entry, "bits", field->bits);
    json_set_amount(entry, "value", field_get(field, original));
    add_to_result(probe, "fields", entry);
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

void account_of_push(const struct probe *probe, const struct push *push) {
    double most = 0;
    make_room(probe);
    LIST_EACH (reach, &push->reaches) {
        // A byte that no field explains is worth a line only if it was tried.
        if (probe->has_failed ||
            (!experiment_bits_taken(&probe->experiment, reach->change.field.offset) &&
             reach->stop == STOP_RUNS))
            continue;
        report_reach(probe, reach);
        most = fmax(most, reach->total);
    }
    bool has_fallen_short = most > 0 && !has_written(probe);
    if (has_fallen_short && push->total > fmax(most, probe->experiment.baseline.total))
        fprintf(probe->out, "  got to %s, with several fields together: %s\n",
                format_bytes(push->total).text,
                experiment_is_spent(&probe->experiment) ? "the executions ran out"
                                                        : "each is at its limit");
    if (has_fallen_short)
        fprintf(probe->out, "  nothing was written: the budget allows %s\n",
                format_bytes((double)resource_allowed(&probe->target->budget.settings,
                                                      RESOURCE_BYTES, probe->experiment.size))
                    .text);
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

void account_of_gaps(const struct probe *probe, struct left_out left_out) {
    make_room(probe);
    report_silence(probe);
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

void account_of_stream(const struct probe *probe, const struct stream *stream) {
    make_room(probe);
    fprintf(probe->out, "  the %s stream at byte %zu holds %zu bytes%s\n",
            envelope_names[stream->kind], stream->start, stream->content_size,
            probe->envelope.kind ? ", which the next lines count from:"
                                 : ", but the parser refused it once deflated again");
}

void account_of_effort(const struct probe *probe, size_t streams_left_out) {
    make_room(probe);
    if (streams_left_out)
        fprintf(probe->out, "  %zu more stream%s left out; --executions raises the effort\n",
                streams_left_out, streams_left_out == 1 ? " was" : "s were");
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

bool account_of_file(const struct probe *probe, size_t size) {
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
