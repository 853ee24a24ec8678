// A triage's other files.
#include "campaign/folder.h"

#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "core/budget.h"
#include "defects/cause.h"

#define UNREPRODUCED_SHOWN 20

static bool is_unreproduced(const struct ledger_row *row) {
    return !row->id && afl_folder_is_finding(row->path);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const struct ledger_row *)a)->path, ((const struct ledger_row *)b)->path);
}

static FILE *create_in(struct files_output *output, const char *folder, const char *name) {
    FREED char *path = memory_format("%s/%s", folder, name);
    return files_create(output, path);
}

// The first six columns are released, so the others follow them.
static bool save_inputs(const char *folder, const struct ledger *ledger) {
    struct files_output output;
    FILE *out = create_in(&output, folder, "inputs.csv");
    if (!out)
        return false;
    struct settings settings = json_get_budget(json_object_get(ledger->header, "budget"));
    fputs("path,size,bytes,time_ns,verdict,failure,resident_bytes", out);
    EACH_RESOURCE_ON (kind, &settings)
        if (resources[kind].is_optional)
            fprintf(out, ",%s", resources[kind].key);
    fputc('\n', out);
    LIST_EACH (row, &ledger->rows) {
        FREED char *path = quote_csv(row->path);
        fprintf(out, "%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%s,%s,%" PRIu64, path, row->size,
                row->used[RESOURCE_BYTES], row->used[RESOURCE_TIME], row->verdict,
                row->id ? row->id : "", row->resident_peak);
        EACH_RESOURCE_ON (kind, &settings)
            if (resources[kind].is_optional)
                fprintf(out, ",%" PRIu64, row->used[kind]);
        fputc('\n', out);
    }
    return files_commit(&output);
}

static bool save_coverage(const char *folder, const struct ledger *ledger, uint64_t *covered) {
    struct files_output output;
    if (!create_in(&output, folder, "coverage.csv"))
        return false;
    coverage_list points = {0};
    for (size_t i = 0; i < ledger->edge_count; i++)
        if (ledger->edge_times[i])
            LIST_ADD(&points, {ledger->edge_times[i] - 1, 0});
    LIST_SORT(&points, afl_folder_compare_points);
    for (size_t i = 0; i < points.count; i++)
        points.items[i].edges = i + 1;
    for (size_t i = 0; !ledger->edge_count && i < ledger->plot.count; i++)
        LIST_ADD(&points, ledger->plot.items[i]);
    LIST_ADD(&points, {0, 0});
    LIST_SORT(&points, afl_folder_compare_points);
    fputs("time, covered_branches\n", output.file);
    *covered = 0;
    LIST_EACH (point, &points)
        if (point == points.items || point->edges > *covered)
            fprintf(output.file, "%" PRIu64 ", %" PRIu64 "\n", point->time_ms,
                    *covered = point->edges);
    free(points.items);
    return files_commit(&output);
}

bool folder_save(const char *folder, struct ledger *ledger, json_t *failures) {
    LIST_SORT(&ledger->rows, compare_paths);
    FREED char *failures_path = memory_format("%s/failures.json", folder);
    FREED char *summary_path = memory_format("%s/summary.json", folder);
    uint64_t covered;
    if (!json_save(failures_path, json_incref(failures)) || !save_inputs(folder, ledger) ||
        !save_coverage(folder, ledger, &covered))
        return false;
    json_t *summary = json_copy(ledger->header);
    json_set_amount(summary, "maxTraceSize", CAUSE_FRAMES_MAX);
    json_set_amount(summary, "totalBranches", budget_max(ledger->edge_count, covered));
    json_set_amount(summary, "numberOfCoveredBranches", covered);
    json_set_amount(summary, "numberOfUniqueFailures", json_array_size(failures));
    json_set_amount(summary, "totalSavedInputs", ledger->rows.count);
    json_t *unreproduced = json_array();
    LIST_EACH (row, &ledger->rows)
        if (is_unreproduced(row))
            json_array_append_new(unreproduced, json_text(row->path));
    json_object_set_new(summary, "notReproduced", unreproduced);
    return json_save(summary_path, summary);
}

void folder_print(FILE *out, const struct ledger *ledger, const json_t *failures) {
    size_t findings = 0;
    size_t unreproduced = 0;
    LIST_EACH (row, &ledger->rows) {
        findings += row->id != NULL;
        if (is_unreproduced(row) && unreproduced++ < UNREPRODUCED_SHOWN) {
            FREED char *path = quote_printable(row->path);
            fprintf(out, "did not reproduce: %s\n", path);
        }
    }
    fprintf(out, "%zu input%s: %zu finding%s, %zu distinct failure%s", ledger->rows.count,
            plural(ledger->rows.count), findings, plural(findings), json_array_size(failures),
            plural(json_array_size(failures)));
    if (unreproduced)
        fprintf(out, "; %zu did not reproduce (all are in summary.json)", unreproduced);
    fputc('\n', out);
    if (unreproduced && !findings)
        fputs("Nothing reproduced. Unless it has been fixed, check that the command and the budget "
              "are the fuzzer's.\n",
              out);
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
