// A growth in words and figures, and its files.
#include "grow/summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/hash.h"
#include "core/budget.h"
#include "grow/notation.h"
#include "grow/wording.h"
#include "run/corpus.h"

static char *describe_window(const struct curve *curve, enum resource kind) {
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    struct window window = curve_window(curve, kind);
    for (int i = 0; window.is_known && i < TREND_POINTS; i++)
        fprintf(out, "%s%s at %s", i ? ", " : "",
                resource_format_used(kind, window.readings[i]->used[kind]).text,
                units_size(window.readings[i]->size).text);
    return memory_close(&stream);
}

static char *describe_budget(const struct growth *growth, const struct growth_summary *summary,
                             const struct target *target) {
    enum resource kind = summary->kind;
    const char *size = memory_intern(units_size(summary->break_size).text);
    if (!summary->break_size)
        return memory_string("no input that can be made is large enough to break it");
    if (kind == RESOURCE_STACK && growth->curve.cutoff.is_overflow)
        return memory_format("the stack overflows at about %s", size);
    if (!resource_is_on(&target->budget.settings, kind))
        return memory_format("none is set; one of %s would break at about %s",
                             growth_rules[kind].stand_in, size);
    return memory_format("breaks at about %s", size);
}

static char *hot_function(const struct finding *finding) {
    const struct frame *inner = finding->blame.place.items;
    if (!inner || !inner->module)
        return NULL;
    if (inner->name)
        return memory_format("%s (%s)", inner->name,
                             files_base_name(inner->file ? inner->file : inner->module));
    const char *named = NULL;
    LIST_EACH (frame, &finding->blame.paths.items->frames)
        named = named ? named : frame->name;
    return memory_format("%s+0x%" PRIx64 "%s%s", files_base_name(inner->module),
                         inner->symbol->function_start, named ? ", under " : "",
                         named ? named : "");
}

// It frees the text.
static const char *kept(char *text) {
    const char *interned = text && *text ? memory_intern(text) : NULL;
    free(text);
    return interned;
}

// The line of the fit goes from a sixteenth of the top's n to the input that breaks the budget.
static void add_curve(struct growth_summary *summary, const struct growth *growth,
                      struct order order, const struct target *target) {
    const struct curve *curve = &growth->curve;
    enum resource kind = summary->kind;
    uint64_t breaking = growth_count_for(growth, kind, order, 1);
    summary->factor = order.factor > 0 ? order_parse(order_format(order)).factor : 0;
    summary->exponent = round(order.exponent * 100) / 100;
    summary->measured = kept(describe_window(curve, kind));
    summary->break_size = breaking ? pattern_size(&growth->pattern, breaking) : 0;
    summary->budget = kept(describe_budget(growth, summary, target));
    double last = (double)budget_max(growth->input_count, curve_top(curve)->count);
    double first = fmax((double)curve_top(curve)->count / (order.factor > 0 ? 2 : 16), 1);
    for (; summary->fit_count < SUMMARY_FIT_POINTS; summary->fit_count++) {
        uint64_t count = (uint64_t)round(
            first * pow(last / first, (double)summary->fit_count / (SUMMARY_FIT_POINTS - 1)));
        summary->fit[summary->fit_count] =
            (struct summary_point){pattern_size(&growth->pattern, count),
                                   (uint64_t)fmin(curve_predict(curve, kind, order, count), 1e15)};
    }
}

struct growth_summary *summary_of(const struct growth *growth, const struct finding *finding,
                                  const struct target *target) {
    const struct curve *curve = &growth->curve;
    bool is_first = finding == growth->finding;
    enum resource kind = is_first ? growth->kind : finding_resource(finding);
    struct order order = kind < RESOURCES && finding && !finding->steps ? growth->orders[kind]
                         : finding                                      ? finding->order
                                                                        : (struct order){0};
    struct growth_summary *summary =
        memory_zeroed(1, sizeof *summary + (curve->points.count + 1) * sizeof *summary->points);
    *summary = (struct growth_summary){
        kept(notation_format(&growth->pattern, SUMMARY_TEXT_MAX)),
        is_first || !order_has_curve(order) ? growth->text : wording_of_order(kind, order),
        .steps = finding ? finding->steps : NULL,
        .hot = finding ? kept(hot_function(finding)) : NULL,
        .pattern_file = growth->found_ms ? memory_intern(growth->pattern_path) : NULL,
        .mark = hash_id(pattern_hash(&growth->pattern)),
        .kind = order_has_curve(order) ? kind : RESOURCES,
        .is_counted = growth->is_counted,
        .count = is_first ? growth->input_count : 0,
        .measured_ms = growth->measured_ms};
    if (summary->kind < RESOURCES)
        add_curve(summary, growth, order, target);
    if (curve->base.runs)
        summary->points[summary->point_count++] = curve->base;
    LIST_EACH (point, &curve->points)
        summary->points[summary->point_count++] = *point;
    return summary;
}

static bool save_pattern(const struct growth *growth) {
    struct files_output output;
    if (!files_create(&output, growth->pattern_path))
        return false;
    notation_write(output.file, &growth->pattern,
                   growth->text && growth->finding ? growth->text : "Not confirmed");
    return files_commit(&output);
}

// The name has a hash of the pattern, so a later search overwrites a file only if it finds the same
// pattern again.
bool summary_save(struct growth *growth, const struct target *target, const char *folder,
                  const char *tag) {
    enum verdict verdict = growth->kind < RESOURCES     ? outcome_verdict_for(growth->kind)
                           : growth->curve.cutoff.count ? growth->curve.cutoff.verdict
                                                        : VERDICT_TIME;
    FREED char *text = notation_format(&growth->pattern, SIZE_MAX);
    FREED char *stem = memory_format("%s/%s-%.8s%s", folder, outcome_verdict_name(verdict),
                                     hash_id(hash_bytes(HASH_START, text, strlen(text) + 1)), tag);
    FREED char *json_path = memory_format("%s" CORPUS_GROWTH_ENDING, stem);
    growth->pattern_path = memory_format("%s" CORPUS_PATTERN_ENDING, stem);
    growth->path = growth->input_count ? memory_format("%s" CORPUS_INPUT_ENDING, stem)
                                       : memory_string(growth->pattern_path);
    if (!files_make_folder(folder) || !save_pattern(growth))
        return false;
    if (!growth->input_count)
        return true;
    size_t size;
    FREED char *data = pattern_render(&growth->pattern, growth->input_count, &size);
    FREED struct growth_summary *summary = summary_of(growth, growth->finding, target);
    json_t *object = summary_json(summary);
    json_set_amount(object, "schema_version", JSON_SCHEMA_VERSION);
    return json_save(json_path, object) && files_write(growth->path, data, size);
}
