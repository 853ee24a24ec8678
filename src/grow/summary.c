// A growth in words and figures, and its files.
#include "grow/summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/hash.h"
#include "core/budget.h"
#include "grow/notation.h"
#include "run/corpus.h"

#define SHOWN_TEXT_MAX 60

static void write_trend(FILE *out, const struct curve *curve, enum resource kind) {
    struct trend trend = curve_trend(curve, kind);
    if (trend.factor > 0)
        fprintf(out, "%s grows exponentially, as %.2f^n", growth_rules[kind].noun, trend.factor);
    else
        fprintf(out, "%s grows as n^%.1f", growth_rules[kind].noun, trend.exponent);
}

static void write_cutoff(FILE *out, const struct curve *curve) {
    const struct reading *cutoff = &curve->cutoff;
    enum resource kind = outcome_resource_of(cutoff->verdict);
    fprintf(out, "no curve: at n = %" PRIu64 " ", cutoff->count);
    if (kind == RESOURCE_TIME)
        fputs("it hangs, busy", out);
    else if (kind < RESOURCES)
        fprintf(out, "%s leaps to %s", growth_rules[kind].noun,
                resource_format_used(kind, cutoff->used[kind]).text);
    else
        fputs(cutoff->verdict == VERDICT_HANG ? "it hangs, idle" : "it crashes", out);
}

static void write_absence(FILE *out, const struct growth *growth) {
    const struct curve *curve = &growth->curve;
    const struct reading *top = curve_top(curve);
    struct trend trend = curve_trend(curve, RESOURCE_TIME);
    enum resource kind = outcome_resource_of(curve->cutoff.verdict);
    fprintf(out, "%s up to %s, which takes %s",
            trend.is_unclear ? "the times are too uneven to judge" : "no super-linear growth",
            units_size(top->size).text, units_duration(top->used[RESOURCE_TIME]).text);
    if (trend.window_count > 2 && trend.exponent < 1.45)
        fprintf(out, "; time goes as n^%.1f", fmax(trend.exponent, 0));
    else if (trend.window_count > 2)
        fprintf(out, "; time goes as n^%.1f, but %s", trend.exponent,
                curve_is_heavy(curve) ? "as it does where data outgrows the caches"
                                      : "not all along");
    if (kind < RESOURCES && kind != RESOURCE_TIME)
        fprintf(out, "; a larger input reached the limit for %s", growth_rules[kind].noun);
    else if (top->count == pattern_count_max(&growth->pattern, PATTERN_INPUT_MAX))
        fprintf(out, "; n can't pass %" PRIu64 ", because a count in the pattern would overflow",
                top->count);
}

static char *describe_trend(const struct growth *growth) {
    const struct curve *curve = &growth->curve;
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    if (growth->kind == RESOURCES) {
        if (curve_is_leap(curve))
            write_cutoff(out, curve);
        else
            write_absence(out, growth);
        return memory_close(&stream);
    }
    write_trend(out, curve, growth->kind);
    EACH_RESOURCE (kind)
        if (kind != growth->kind && curve_trend(curve, kind).grows) {
            fputs("; ", out);
            write_trend(out, curve, kind);
        }
    return memory_close(&stream);
}

static char *describe_window(const struct curve *curve, enum resource kind) {
    struct trend trend = curve_trend(curve, kind);
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    for (size_t i = trend.window_count; i--;)
        fprintf(out, "%s at %s%s",
                resource_format_used(kind, curve_net(curve, trend.window[i], kind)).text,
                units_size(trend.window[i]->size).text, i ? ", " : "");
    fprintf(out, "; each above the %s of n = 1",
            resource_format_used(kind, curve->base.used[kind]).text);
    return memory_close(&stream);
}

static char *describe_budget(const struct growth *growth) {
    const char *size = memory_intern(units_size(growth->break_size).text);
    if (!growth->break_size)
        return memory_string("no input that can be made is large enough to break it");
    if (growth->kind == RESOURCE_STACK && growth->outcome.verdict == VERDICT_CRASH)
        return memory_format("the stack overflows at about %s", size);
    if (growth->has_stand_in)
        return memory_format("none is set; one of %s would break at about %s",
                             growth->judge.budget.given[resources[growth->kind].floor], size);
    return memory_format("breaks at about %s%s", size,
                         growth->input_count
                             ? ""
                             : "; no input with a margin could be made, or run in a few seconds");
}

// It frees the text.
static const char *kept(char *text) {
    const char *interned = memory_intern(text);
    free(text);
    return interned;
}

// The line of the fit goes from the smallest size that it rests on to the input that breaks the
// budget.
static void add_trend(struct growth_summary *summary, const struct growth *growth) {
    struct trend trend = curve_trend(&growth->curve, growth->kind);
    summary->factor = round(trend.factor * 100) / 100;
    summary->exponent = round(trend.exponent * 100) / 100;
    summary->measured = kept(describe_window(&growth->curve, growth->kind));
    summary->budget = growth->judge.path ? kept(describe_budget(growth)) : NULL;
    double first = (double)trend.window[trend.window_count - 1]->count;
    double last = (double)budget_max(growth->input_count, trend.window[0]->count);
    for (; summary->fit_count < SUMMARY_FIT_POINTS; summary->fit_count++) {
        uint64_t count = (uint64_t)round(
            first * pow(last / first, (double)summary->fit_count / (SUMMARY_FIT_POINTS - 1)));
        summary->fit[summary->fit_count] = (struct summary_point){
            pattern_size(&growth->pattern, count),
            (uint64_t)fmin(curve_predict(&growth->curve, growth->kind, count), 1e15)};
    }
}

struct growth_summary *summary_of(const struct growth *growth) {
    const struct curve *curve = &growth->curve;
    struct growth_summary *summary =
        memory_zeroed(1, sizeof *summary + (curve->points.count + 1) * sizeof *summary->points);
    *summary = (struct growth_summary){
        kept(notation_format(&growth->pattern, SHOWN_TEXT_MAX)),
        kept(describe_trend(growth)),
        .hot = growth->hot,
        .pattern_file = growth->found_ms ? memory_intern(growth->pattern_path) : NULL,
        .kind = growth->kind,
        .break_size = growth->break_size,
        .count = growth->input_count,
        .measured_ms = growth->measured_ms};
    if (growth->kind < RESOURCES)
        add_trend(summary, growth);
    if (curve->base.runs)
        summary->points[summary->point_count++] = curve->base;
    LIST_EACH (point, &curve->points)
        summary->points[summary->point_count++] = *point;
    return summary;
}

static bool save_pattern(const struct growth *growth, bool is_confirmed) {
    struct files_output output;
    FREED char *summary = describe_trend(growth);
    FREED char *comment = memory_format("%s%s", is_confirmed ? "" : "Not confirmed: ", summary);
    struct pattern pattern = growth->pattern;
    pattern.resource = growth->kind < RESOURCES ? resources[growth->kind].verdict : NULL;
    if (!files_create(&output, growth->pattern_path))
        return false;
    notation_write(output.file, &pattern, comment);
    return files_commit(&output);
}

// The name has a hash of the pattern, so a later search overwrites a file only if it finds the same
// pattern again.
bool summary_save(struct growth *growth, const char *folder, const char *tag, bool is_confirmed) {
    enum verdict verdict =
        growth->kind < RESOURCES ? outcome_verdict_for(growth->kind) : growth->curve.cutoff.verdict;
    FREED char *text = notation_format(&growth->pattern, SIZE_MAX);
    FREED char *stem = memory_format("%s/%s-%.8s%s", folder, outcome_verdict_name(verdict),
                                     hash_id(hash_bytes(HASH_START, text, strlen(text) + 1)), tag);
    FREED char *json_path = memory_format("%s" CORPUS_GROWTH_ENDING, stem);
    growth->pattern_path = memory_format("%s" CORPUS_PATTERN_ENDING, stem);
    growth->path = growth->input_count ? memory_format("%s" CORPUS_INPUT_ENDING, stem)
                                       : memory_string(growth->pattern_path);
    if (!files_make_folder(folder) || !save_pattern(growth, is_confirmed))
        return false;
    if (!growth->input_count)
        return true;
    size_t size;
    FREED char *data = pattern_render(&growth->pattern, growth->input_count, &size);
    FREED struct growth_summary *summary = summary_of(growth);
    json_t *object = summary_json(summary);
    json_set_amount(object, "schema_version", JSON_SCHEMA_VERSION);
    return json_save(json_path, object) && files_write(growth->path, data, size);
}
