// A triaged campaign's files.
#include "campaign/folder.h"

#include <inttypes.h>

#include <fts.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/outputs.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "campaign/afl_folder.h"
#include "campaign/campaign_file.h"
#include "core/budget.h"
#include "core/text.h"
#include "report/failures.h"

#define UNREPRODUCED_SHOWN 20

void folder_note_edge(struct folder_facts *facts, size_t edge, uint64_t time) {
    if (!facts->edge_times)
        facts->edge_times = memory_zeroed(RECORD_EDGES_MAX, sizeof *facts->edge_times);
    if (time && (!facts->edge_times[edge] || time < facts->edge_times[edge]))
        facts->edge_times[edge] = time;
    facts->edge_count = budget_max(facts->edge_count, edge + 1);
}

void folder_note_edges(void *facts, const struct result *result) {
    const struct outcome *outcome = &result->outcome;
    uint64_t time = afl_folder_time_of(result->path) + 1; // 0 for a copy
    folder_note_edge(facts, outcome->edge_count - 1, 0);
    for (size_t edge = 0; outcome->verdict == VERDICT_OK && edge < outcome->edge_count; edge++)
        if (outcome->edges[edge / 8] >> edge % 8 & 1)
            folder_note_edge(facts, edge, time);
}

void folder_free_facts(struct folder_facts *facts) {
    overview_free(&facts->overview);
    free(facts->edge_times);
    free(facts->plot.items);
}

static bool is_unreproduced(const struct result *row) {
    return !row->finding && !row->outcome.unjudged && afl_folder_is_finding(row->path);
}

static FILE *create_in(struct files_output *output, const char *folder, const char *name) {
    FREED char *path = memory_format("%s/%s", folder, name);
    return files_create(output, path);
}

// The first six columns are released, so the others follow them.
static bool save_inputs(const char *folder, const result_list *results,
                        const struct settings *settings) {
    struct files_output output;
    FILE *out = create_in(&output, folder, "inputs.csv");
    if (!out)
        return false;
    fputs("path,size,bytes,time_ns,verdict,failure,resident_bytes", out);
    EACH_RESOURCE_ON (kind, settings)
        if (resources[kind].is_optional)
            fprintf(out, ",%s", resources[kind].key);
    fputc('\n', out);
    LIST_EACH (result, results) {
        const struct outcome *row = &result->outcome;
        FREED char *path = quote_csv(result->path);
        fprintf(out, "%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%s,%s,%" PRIu64, path, row->size,
                row->used[RESOURCE_BYTES], row->used[RESOURCE_TIME], outcome_label(row),
                result->finding ? result->finding->id : "", row->resident_peak);
        EACH_RESOURCE_ON (kind, settings)
            if (resources[kind].is_optional)
                fprintf(out, ",%" PRIu64, row->used[kind]);
        fputc('\n', out);
    }
    return files_commit(&output);
}

static bool save_coverage(const char *folder, const struct folder_facts *facts, uint64_t *covered) {
    struct files_output output;
    if (!create_in(&output, folder, "coverage.csv"))
        return false;
    coverage_list points = {0};
    for (size_t i = 0; i < facts->edge_count; i++)
        if (facts->edge_times[i])
            LIST_ADD(&points, {facts->edge_times[i] - 1, 0});
    LIST_SORT(&points, overview_compare_points);
    for (size_t i = 0; i < points.count; i++)
        points.items[i].edges = i + 1;
    for (size_t i = 0; !facts->edge_count && i < facts->plot.count; i++)
        LIST_ADD(&points, facts->plot.items[i]);
    // AFL++ plots nothing in its first minute, and that is not the same as no coverage.
    if (facts->edge_count || !points.count)
        LIST_ADD(&points, {0, 0});
    LIST_SORT(&points, overview_compare_points);
    fputs("time, covered_branches\n", output.file);
    *covered = 0;
    LIST_EACH (point, &points)
        if (point == points.items || point->edges > *covered)
            fprintf(output.file, "%" PRIu64 ", %" PRIu64 "\n", point->time_ms,
                    *covered = point->edges);
    free(points.items);
    return files_commit(&output);
}

static const char *const own_names[] = {"failures.json", "summary.json",        "inputs.csv",
                                        "coverage.csv",  "source-coverage.csv", "report.html"};

bool folder_is_own_file(const char *folder, const char *path) {
    const char *rest = text_after(path, folder);
    for (size_t i = 0; rest && *rest == '/' && i < COUNT_OF(own_names); i++)
        if (!strcmp(rest + 1, own_names[i]))
            return true;
    return rest && text_after(rest, "/shards/");
}

bool folder_has_no_way_out(const char *folder, const char *name) {
    FREED char *top = realpath(folder, NULL);
    FREED char *path = memory_format("%s/%s", folder, name);
    FTS *walk = top ? fts_open((char *[]){path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL) : NULL;
    bool is_closed = true;
    for (FTSENT *entry; walk && is_closed && (entry = fts_read(walk));) {
        FREED char *end = entry->fts_info == FTS_SL ? realpath(entry->fts_path, NULL) : NULL;
        if (entry->fts_info == FTS_D && !strcmp(entry->fts_name, ".state")) // afl-fuzz's own links
            fts_set(walk, entry, FTS_SKIP);
        is_closed =
            entry->fts_info != FTS_SL || (end && files_is_within(end, top)) ||
            fail("%s is a link that leads out of the folder, so nothing is written; remove it",
                 entry->fts_path);
    }
    if (walk)
        fts_close(walk);
    return is_closed;
}

bool folder_may_be_written(const char *folder) {
    FREED char *summary = memory_format("%s/summary.json", folder);
    char start[256] = "";
    files_read_start(summary, start, sizeof start - 1);
    bool is_ours = strstr(start, "\"fuzzbudget_version\"") || campaign_file_exists(folder);
    for (size_t i = 0; i < COUNT_OF(own_names); i++) {
        FREED char *path = memory_format("%s/%s", folder, own_names[i]);
        if (!outputs_spare(path) || !folder_has_no_way_out(folder, own_names[i]))
            return false;
        if (!is_ours && files_exists("%s", path))
            return fail("%s isn't one of fuzzbudget's results, and would be replaced; name another "
                        "folder with -o",
                        path);
    }
    return folder_has_no_way_out(folder, "shards");
}

bool folder_save(const char *folder, const struct folder_facts *facts,
                 const struct pipeline *pipeline) {
    const result_list *results = &pipeline->results;
    FREED char *failures_path = memory_format("%s/failures.json", folder);
    FREED char *summary_path = memory_format("%s/summary.json", folder);
    uint64_t covered;
    if (!save_coverage(folder, facts, &covered))
        return false;
    json_t *summary = overview_json(&facts->overview);
    json_set_amount(summary, "maxTraceSize", FINDING_TRACE_MAX);
    json_set_amount(summary, "totalBranches", budget_max(facts->edge_count, covered));
    json_set_amount(summary, "numberOfCoveredBranches", covered);
    json_set_amount(summary, "numberOfUniqueFailures", pipeline->defects.count);
    json_set_amount(summary, "totalSavedInputs", results->count);
    json_t *unreproduced = json_array();
    LIST_EACH (row, results)
        if (is_unreproduced(row))
            json_array_append_new(unreproduced, json_text(row->path));
    json_object_set_new(summary, "notReproduced", unreproduced);
    return json_save(summary_path, summary) &&
           json_save(failures_path, failures_json(&pipeline->defects)) &&
           save_inputs(folder, results, &facts->overview.budget);
}

void folder_print_summary(const struct folder_facts *facts, const struct pipeline *pipeline) {
    const result_list *results = &pipeline->results;
    FILE *out = pipeline->out;
    size_t findings = 0;
    size_t unreproduced = 0;
    LIST_EACH (row, results) {
        findings += row->finding != NULL;
        if (is_unreproduced(row) && unreproduced++ < UNREPRODUCED_SHOWN) {
            FREED char *path = quote_printable(row->path);
            fprintf(out, "did not reproduce: %s\n", path);
        }
    }
    fprintf(out, "%zu input%s: %zu finding%s, %zu defect%s", results->count, plural(results->count),
            findings, plural(findings), pipeline->defects.count, plural(pipeline->defects.count));
    if (outcome_count_unjudged(results))
        fprintf(out, "; %zu " OUTCOME_UNJUDGED, outcome_count_unjudged(results));
    if (unreproduced)
        fprintf(out, "; %zu did not reproduce (all are in summary.json)", unreproduced);
    fputc('\n', out);
    if (unreproduced && !findings)
        fputs("Nothing reproduced. Unless it has been fixed, check that the command and the budget "
              "are the fuzzer's.\n",
              out);
    LIST_EACH (warning, &facts->overview.warnings) {
        FREED char *printable = quote_printable(*warning);
        fprintf(out, "warning: %s\n", printable);
    }
}

bool folder_save_source_coverage(const char *folder, const char *exported) {
    static const char *const kinds[] = {"lines", "branches", "functions"};
    json_t *all = json_read(exported);
    struct files_output output;
    if (!all || !create_in(&output, folder, "source-coverage.csv")) {
        json_decref(all);
        return false;
    }
    json_t *files = json_object_get(json_array_get(json_object_get(all, "data"), 0), "files");
    fputs("file,covered_lines,lines,covered_branches,branches,covered_functions,functions\n",
          output.file);
    size_t i;
    json_t *file;
    json_array_foreach (files, i, file) {
        FREED char *name = quote_csv(json_get_text(file, "filename"));
        fputs(name, output.file);
        for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
            const json_t *counts = json_object_get(json_object_get(file, "summary"), kinds[kind]);
            fprintf(output.file, ",%" PRIu64 ",%" PRIu64, json_get_amount(counts, "covered"),
                    json_get_amount(counts, "count"));
        }
        fputc('\n', output.file);
    }
    json_decref(all);
    return files_commit(&output);
}
