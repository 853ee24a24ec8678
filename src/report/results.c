// The results of a replay.
#include "report/results.h"

#include <inttypes.h>

#include "base/files.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "core/units.h"
#include "defects/finding.h"
#include "defects/place.h"
#include "grow/summary.h"
#include "report/outcome_text.h"

// "12%", or "400x" from ten times the budget up.
static char *format_share(double share) {
    if (share >= 10)
        return memory_format(share < 1e6 ? "%.0fx" : "%.0ex", share);
    return memory_format(share < 0.1 ? "%.1f%%" : "%.0f%%", share * 100);
}

static int width_of(enum resource kind) {
    return resources[kind].unit == RESOURCE_IN_BYTES ? 11 : 8;
}

static void print_heading(FILE *out, const struct settings *settings) {
    fprintf(out, "%10s", "SIZE");
    EACH_RESOURCE_ON (kind, settings) {
        fprintf(out, " %*s", width_of(kind), settings_table[resources[kind].floor].name);
        if (kind == RESOURCE_BYTES)
            fprintf(out, " %*s", width_of(kind), "RESIDENT");
    }
    fprintf(out, " %7s  %-16s %s\n", "BUDGET", "VERDICT", "INPUT");
}

static void print_row(FILE *out, const struct result *result, const struct settings *settings) {
    const struct outcome *outcome = &result->outcome;
    bool is_finding = outcome->verdict != VERDICT_OK;
    FREED char *share = format_share(outcome_share(outcome));
    FREED char *path = quote_printable(result->path);
    fprintf(out, "%10" PRIu64, outcome->size);
    EACH_RESOURCE_ON (kind, settings) {
        fprintf(out, " %*s", width_of(kind), resource_format_used(kind, outcome->used[kind]).text);
        if (kind == RESOURCE_BYTES)
            fprintf(out, " %*s", width_of(kind), units_size(outcome->resident_peak).text);
    }
    fprintf(out, " %7s  %s%-16s%s %s", share, is_finding ? terminal_colour(out, TERMINAL_RED) : "",
            outcome_label(outcome), is_finding ? terminal_colour(out, TERMINAL_PLAIN) : "", path);
    if (outcome->verdict >= VERDICT_CRASH) {
        FREED char *headline = outcome_headline(outcome, settings);
        fprintf(out, "  (%s)", headline);
    }
    const struct frame *culprit = result->finding ? &result->finding->culprit : NULL;
    if (culprit && culprit->symbol) {
        FREED char *place = outcome_text_of_place(
            culprit->symbol, &(struct source_line){culprit->function, culprit->file, culprit->line},
            true);
        fprintf(out, "  %s", place);
    }
    for (const struct outcome *next = outcome->next; next; next = next->next)
        fprintf(out, "  (also %s)", outcome_type(next));
    fputs(outcome->is_incomplete ? "  (not all of it was seen)" : "", out);
    fputs(outcome->was_near_miss ? "  (over budget once, but not again)\n" : "\n", out);
}

// By verdict, with all that are nondeterministic counted under the first of theirs.
static void count_verdicts(const result_list *results, size_t counts[VERDICTS]) {
    LIST_EACH (result, results)
        counts[result->outcome.verdict < VERDICT_STATUS_DIFFERS ? result->outcome.verdict
                                                                : VERDICT_STATUS_DIFFERS] +=
            !result->outcome.unjudged;
}

void results_print_table(FILE *out, const result_list *results, const struct settings *settings) {
    if (!results->count || (terminal_is_quiet && !outcome_count_findings(results)))
        return;
    print_heading(out, settings);
    LIST_EACH (result, results)
        if (!terminal_is_quiet || result->outcome.verdict != VERDICT_OK)
            print_row(out, result, settings);
    fputc('\n', out);
}

void results_print_summary(FILE *out, const result_list *results) {
    size_t counts[VERDICTS] = {0};
    count_verdicts(results, counts);
    size_t findings = outcome_count_findings(results);
    size_t unjudged = outcome_count_unjudged(results);
    fprintf(out, "%zu input%s: %zu ok, %zu finding%s", results->count, plural(results->count),
            counts[VERDICT_OK], findings, plural(findings));
    const char *separator = " (";
    for (enum verdict verdict = VERDICT_OK + 1; verdict < VERDICTS; verdict++)
        if (counts[verdict]) {
            fprintf(out, "%s%zu %s", separator, counts[verdict], outcome_verdict_name(verdict));
            separator = ", ";
        }
    fputs(findings ? ")" : "", out);
    if (unjudged)
        fprintf(out, ", %zu " OUTCOME_UNJUDGED, unjudged);
    fputc('\n', out);
}

static const char *verdict_of_pattern(const struct result *result) {
    return result->finding ? "FAILS" : result->outcome.unjudged ? "can't be judged" : "passes";
}

void results_print_patterns(FILE *out, const result_list *patterns) {
    bool has_printed = false;
    LIST_EACH (result, patterns) {
        FREED char *line = memory_format("%s %s: %s", result->path, verdict_of_pattern(result),
                                         result->growth->text);
        FREED char *printable = quote_printable(line);
        if (!terminal_is_quiet || result->finding)
            has_printed = fprintf(out, "%s\n", printable);
    }
    fputs(has_printed ? "\n" : "", out);
}

void results_print_pattern_summary(FILE *out, const result_list *patterns) {
    size_t bad = 0;
    size_t unjudged = 0;
    LIST_EACH (result, patterns)
        *(result->finding ? &bad : &unjudged) += result->finding || result->outcome.unjudged;
    fprintf(out, "%zu pattern%s checked: %zu still bad", patterns->count, plural(patterns->count),
            bad);
    if (unjudged)
        fprintf(out, ", %zu " OUTCOME_UNJUDGED, unjudged);
    fputc('\n', out);
}

json_t *results_json_of_patterns(const result_list *patterns) {
    json_t *array = json_array();
    LIST_EACH (result, patterns) {
        FREED char *text =
            memory_format("%s: %s", verdict_of_pattern(result), result->growth->text);
        json_t *ids = json_array();
        for (const struct finding *finding = result->finding; finding; finding = finding->next)
            json_array_append_new(ids, json_string(finding->id));
        json_t *object = json_pack("{so sb sb so so}", "summary", json_text(text), "isDefect",
                                   result->finding != NULL, "isJudged", !result->outcome.unjudged,
                                   "defects", ids, "growth", summary_json(result->growth));
        json_set_path(object, "path", result->path);
        json_array_append_new(array, object);
    }
    return array;
}

bool results_save_json(const char *path, const result_list *results, const result_list *patterns,
                       char *const *command, const struct settings *settings, bool has_gate) {
    struct files_output output;
    if (!files_create(&output, path))
        return false;
    size_t counts[VERDICTS] = {0};
    count_verdicts(results, counts);
    json_t *summary = json_pack("{sI sI}", "inputs", (json_int_t)results->count, "findings",
                                (json_int_t)outcome_count_findings(results));
    for (enum verdict verdict = VERDICT_OK; verdict <= VERDICT_STATUS_DIFFERS; verdict++)
        json_object_set_new(summary, outcome_verdict_name(verdict),
                            json_integer((json_int_t)counts[verdict]));
    json_set_amount(summary, OUTCOME_UNJUDGED, outcome_count_unjudged(results));
    json_t *header = json_header(command, settings);
    json_object_set_new(header, "summary", summary);
    if (patterns && patterns->count)
        json_object_set_new(header, "patterns", results_json_of_patterns(patterns));
    fputc('{', output.file);
    json_dumpf(header, output.file, JSON_EMBED | JSON_REAL_PRECISION(6));
    json_decref(header);
    fputs(", \"inputs\": [", output.file);
    LIST_EACH (result, results) {
        json_t *row = outcome_json(result->path, &result->outcome, settings);
        const struct finding *finding = finding_foremost(result, &(const struct outcome *){NULL});
        FREED char *place = finding ? place_format(&finding->blame.place) : NULL;
        if (finding)
            json_object_update_new(
                row, json_pack("{ss so so*}", "defect", finding->id, "place", json_text(place),
                               "new", has_gate ? json_boolean(!finding->is_known) : NULL));
        fputs(result == results->items ? "\n" : ",\n", output.file);
        json_dumpf(row, output.file, JSON_REAL_PRECISION(6));
        json_decref(row);
    }
    fputs("\n]}\n", output.file);
    return files_commit(&output);
}
