// All that a triage has measured.
#include "campaign/ledger.h"

#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/quote.h"
#include "core/budget.h"
#include "defects/blame.h"
#include "defects/cause.h"
#include "defects/grouping.h"
#include "report/outcome_text.h"
#include "report/recursion.h"
#include "run/replay_line.h"

#define SHOWN_BYTES_MAX 256

void ledger_note_edge(struct ledger *ledger, size_t edge, uint64_t time) {
    if (!ledger->edge_times)
        ledger->edge_times = memory_zeroed(RECORD_EDGES_MAX, sizeof *ledger->edge_times);
    if (time && (!ledger->edge_times[edge] || time < ledger->edge_times[edge]))
        ledger->edge_times[edge] = time;
    ledger->edge_count = budget_max(ledger->edge_count, edge + 1);
}

void ledger_note_edges(void *ledger, const struct result *result) {
    const struct outcome *outcome = &result->outcome;
    uint64_t time = afl_folder_time_of(result->path) + 1; // 0 for a copy
    ledger_note_edge(ledger, outcome->edge_count - 1, 0);
    for (size_t edge = 0; outcome->verdict == VERDICT_OK && edge < outcome->edge_count; edge++)
        if (outcome->edges[edge / 8] >> edge % 8 & 1)
            ledger_note_edge(ledger, edge, time);
}

// In Zeugma's form, which allows no other key. Without a line, an offset tells two calls apart.
static json_t *frame_json(const struct chain_frame *frame) {
    const struct symbol *symbol = frame->symbol;
    const struct source_line *line = frame->line;
    uint64_t offset = frame->is_whole_function ? symbol->function_start : symbol->offset;
    FREED char *name =
        !line->function ? memory_format("0x%" PRIx64, offset)
        : line->line || frame->is_whole_function
            ? memory_string(line->function)
            : memory_format("%s+0x%" PRIx64, line->function, offset - symbol->function_start);
    return json_pack("{so so so si}", "declaringClass", json_text(files_base_name(symbol->module)),
                     "methodName", json_text(name), "fileName",
                     json_text(line->file ? files_base_name(line->file) : ""), "lineNumber",
                     frame->is_whole_function ? 0 : (int)line->line);
}

static json_t *details_of(const struct result *result, const char *replay) {
    struct cause cause = cause_of(&result->outcome);
    json_t *trace = json_array();
    for (size_t i = 0; i < cause.depth; i++)
        json_array_append_new(trace, frame_json(&cause.frames[i]));
    char start[SHOWN_BYTES_MAX];
    FREED char *hex = quote_hex(start, files_read_start(result->path, start, sizeof start));
    return json_pack("{s{so so} so so so* ss}", "failure", "type", json_text(cause.type), "trace",
                     trace, "replay", json_text(replay), "stack",
                     cause.trace ? finding_trace_json(cause.trace) : json_array(), "recursion",
                     outcome_is_too_deep(&result->outcome) ? recursion_json(cause.trace) : NULL,
                     "smallestInputStart", hex);
}

static int compare_sizes(const struct ledger_row *first, const struct ledger_row *second) {
    int order = COMPARE(first->size, second->size);
    return order ? order : strcmp(first->path, second->path);
}

static int compare_pointed_sizes(const void *a, const void *b) {
    return compare_sizes(*(struct ledger_row *const *)a, *(struct ledger_row *const *)b);
}

int ledger_compare_by_defect(const void *a, const void *b) {
    const struct ledger_row *first = a;
    const struct ledger_row *second = b;
    int order = strcmp(first->id ? first->id : "", second->id ? second->id : "");
    return order ? order : compare_sizes(first, second);
}

typedef LIST(struct ledger_row *) row_list;

static row_list signed_rows_smallest_first(const struct ledger *ledger) {
    row_list rows = {0};
    LIST_EACH (row, &ledger->rows)
        if (row->signature)
            LIST_ADD(&rows, row);
    LIST_SORT(&rows, compare_pointed_sizes);
    return rows;
}

void ledger_group(struct ledger *ledger) {
    LIST_EACH (row, &ledger->rows)
        row->id = row->failure_id;
    row_list rows = signed_rows_smallest_first(ledger);
    FREED struct grouping_member *members = memory_zeroed(rows.count + 1, sizeof *members);
    for (size_t i = 0; i < rows.count; i++)
        members[i].signature = rows.items[i]->signature;
    grouping_assign(members, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        rows.items[i]->id = members[i].id;
        rows.items[i]->defect = members[i].defect;
    }
    free(rows.items);
}

const struct signature *ledger_defect(const struct ledger *ledger, const char *id) {
    id = memory_intern(id);
    LIST_EACH (row, &ledger->rows)
        if (row->id == id)
            return row->defect;
    return NULL;
}

static struct ledger_row row_of(const struct result *result, const struct target *target) {
    const struct outcome *outcome = &result->outcome;
    struct ledger_row row = {.path = memory_string(result->path),
                             .verdict = memory_intern(outcome_verdict_name(outcome->verdict)),
                             .size = outcome->size,
                             .resident_peak = outcome->resident_peak};
    memcpy(row.used, outcome->used, sizeof row.used);
    memcpy(row.allowed, outcome->allowed, sizeof row.allowed);
    if (outcome->verdict != VERDICT_OK) {
        row.failure_id = cause_of(outcome).id;
        row.signature = blame_finding(outcome);
        row.message = finding_headline(outcome, &target->budget.settings);
    }
    return row;
}

void ledger_add_results(struct ledger *ledger, const result_list *results,
                        const struct target *target, enum ledger_extent extent) {
    FREED const struct result **sources = memory_zeroed(results->count + 1, sizeof(void *));
    LIST_EACH (result, results)
        if (extent != LEDGER_FINDINGS || result->outcome.verdict != VERDICT_OK) {
            sources[ledger->rows.count] = result;
            LIST_ADD(&ledger->rows, row_of(result, target));
        }
    ledger_group(ledger);
    row_list rows = signed_rows_smallest_first(ledger);
    json_t *described = json_object();
    LIST_EACH (row, &rows)
        if (extent == LEDGER_SHARD || !json_object_get(described, (*row)->id)) {
            FREED char *replay = replay_line_for(target, (*row)->path);
            (*row)->details = details_of(sources[*row - ledger->rows.items], replay);
            json_object_set_new(described, (*row)->id, json_true());
        }
    json_decref(described);
    free(rows.items);
}

void ledger_free(struct ledger *ledger) {
    LIST_EACH (row, &ledger->rows) {
        free(row->path);
        free(row->message);
        signature_free(row->signature);
        json_decref(row->details);
    }
    free(ledger->rows.items);
    free(ledger->edge_times);
    free(ledger->plot.items);
    json_decref(ledger->header);
}
