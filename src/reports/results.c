// The results of a replay.
#include "reports/results.h"

#include <inttypes.h>

#include "analysis/frames.h"
#include "basics/files.h"
#include "basics/quote.h"
#include "basics/terminal.h"
#include "core/units.h"
#include "reports/finding.h"

char *results_format_share(double share) {
    if (share >= 10)
        return memory_format(share < 1e6 ? "%.0fx" : "%.0ex", share);
    return memory_format(share < 0.1 ? "%.1f%%" : "%.0f%%", share * 100);
}

static void print_row(FILE *out, const struct result *result, const struct settings *settings) {
    const struct outcome *outcome = &result->outcome;
    bool is_finding = outcome->verdict != VERDICT_OK;
    FREED char *share = results_format_share(outcome_share(outcome));
    FREED char *path = quote_printable(result->path);
    fprintf(out, "%10" PRIu64 " %11s %8s %7s  %s%-16s%s %s", outcome->size,
            units_size(outcome->used[RECORD_BYTES]).text,
            units_duration_up(outcome->used[RECORD_TIME]).text, share,
            is_finding ? terminal_colour(out, TERMINAL_RED) : "",
            outcome_verdict_name(outcome->verdict),
            is_finding ? terminal_colour(out, TERMINAL_PLAIN) : "", path);
    if (outcome->verdict >= VERDICT_CRASH) {
        FREED char *headline = finding_headline(outcome, settings);
        fprintf(out, "  (%s)", headline);
    }
    const struct symbol *frame =
        outcome->evidence ? frames_first_own(&outcome->evidence->trace) : NULL;
    if (frame) {
        FREED char *place = finding_place(frame, frame->lines.items, true);
        fprintf(out, "  %s", place);
    }
    fputs(outcome->was_near_miss ? "  (over budget once, but not again)\n" : "\n", out);
}

// By verdict, with all that are nondeterministic counted under the first of theirs.
static void count_verdicts(const result_list *results, size_t counts[VERDICTS]) {
    LIST_EACH (result, results)
        counts[result->outcome.verdict < VERDICT_STATUS_DIFFERS ? result->outcome.verdict
                                                                : VERDICT_STATUS_DIFFERS]++;
}

void results_print(FILE *out, const result_list *results, const struct settings *settings) {
    fprintf(out, "%10s %11s %8s %7s  %-16s %s\n", "SIZE", "BYTES", "TIME", "BUDGET", "VERDICT",
            "INPUT");
    LIST_EACH (result, results)
        print_row(out, result, settings);
    size_t counts[VERDICTS] = {0};
    count_verdicts(results, counts);
    size_t findings = results->count - counts[VERDICT_OK];
    fprintf(out, "\n%zu input%s: %zu ok, %zu finding%s", results->count, plural(results->count),
            counts[VERDICT_OK], findings, plural(findings));
    const char *separator = " (";
    for (enum verdict verdict = VERDICT_BYTES; verdict < VERDICTS; verdict++)
        if (counts[verdict]) {
            fprintf(out, "%s%zu %s", separator, counts[verdict], outcome_verdict_name(verdict));
            separator = ", ";
        }
    fputs(findings ? ")\n" : "\n", out);
}

bool results_save_json(const char *path, const result_list *results, char *const *command,
                       const struct settings *settings) {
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
    json_t *header = json_header(command, settings);
    json_object_set_new(header, "summary", summary);
    fputc('{', output.file);
    json_dumpf(header, output.file, JSON_EMBED);
    json_decref(header);
    fputs(", \"inputs\": [", output.file);
    LIST_EACH (result, results) {
        json_t *row = finding_json(result->path, &result->outcome, settings);
        fputs(result == results->items ? "\n" : ",\n", output.file);
        json_dumpf(row, output.file, JSON_REAL_PRECISION(6));
        json_decref(row);
    }
    fputs("\n]}\n", output.file);
    return files_commit(&output);
}

static void write_junit_failure(FILE *out, const struct outcome *outcome,
                                const struct settings *settings) {
    struct memory_stream stream;
    finding_print(memory_open(&stream), outcome, settings);
    FREED char *report = memory_close(&stream);
    FREED char *headline = finding_headline(outcome, settings);
    FREED char *type = quote_markup(outcome_type(outcome));
    FREED char *message = quote_markup(headline);
    FREED char *body = quote_markup(report);
    fprintf(out, "<failure type=\"%s\" message=\"%s\">%s</failure>", type, message, body);
}

bool results_save_junit(const char *path, const result_list *results, char *const *command,
                        const struct settings *settings) {
    struct files_output output;
    FILE *out = files_create(&output, path);
    if (!out)
        return false;
    FREED char *program = quote_markup(files_base_name(command[0]));
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "<testsuite name=\"fuzzbudget %s\" tests=\"%zu\" failures=\"%zu\" errors=\"0\">\n",
            program, results->count, outcome_count_findings(results));
    LIST_EACH (result, results) {
        FREED char *name = quote_markup(result->path);
        fprintf(out, "<testcase classname=\"%s\" name=\"%s\" time=\"%.6f\">", program, name,
                (double)result->outcome.used[RECORD_TIME] / UNITS_SECOND);
        if (result->outcome.verdict != VERDICT_OK)
            write_junit_failure(out, &result->outcome, settings);
        fputs("</testcase>\n", out);
    }
    fputs("</testsuite>\n</testsuites>\n", out);
    return files_commit(&output);
}
