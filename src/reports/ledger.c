// All that a triage has measured.
#include "reports/ledger.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>

#include "analysis/cause.h"
#include "basics/fail.h"
#include "basics/files.h"
#include "basics/quote.h"
#include "core/budget.h"
#include "reports/finding.h"

#define SHOWN_BYTES_MAX 256

static const char *const used_keys[] = {"bytes", "time_ns"};
static const char *const allowed_keys[] = {"bytes_allowed", "time_allowed_ns"};

static void note_edge(struct ledger *ledger, size_t edge, uint64_t time) {
    if (!ledger->edge_times)
        ledger->edge_times = memory_zeroed(RECORD_EDGES_MAX, sizeof *ledger->edge_times);
    if (time && (!ledger->edge_times[edge] || time < ledger->edge_times[edge]))
        ledger->edge_times[edge] = time;
    ledger->edge_count = budget_max(ledger->edge_count, edge + 1);
}

void ledger_note_edges(void *ledger, const struct result *result) {
    const struct outcome *outcome = &result->outcome;
    uint64_t time = afl_folder_time_of(result->path) + 1; // 0 for a copy
    note_edge(ledger, outcome->edge_count - 1, 0);
    for (size_t edge = 0; outcome->verdict == VERDICT_OK && edge < outcome->edge_count; edge++)
        if (outcome->edges[edge / 8] >> edge % 8 & 1)
            note_edge(ledger, edge, time);
}

// In Zeugma's form, which allows no other key. Without a line, an offset tells two calls apart.
static json_t *frame_json(const struct cause_frame *frame) {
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
    return json_pack("{s{so so} so so ss}", "failure", "type", json_text(cause.type), "trace",
                     trace, "replay", json_text(replay), "stack",
                     cause.trace ? finding_trace_json(cause.trace) : json_array(),
                     "smallestInputStart", hex);
}

int ledger_compare_by_failure(const void *a, const void *b) {
    const struct ledger_row *first = a;
    const struct ledger_row *second = b;
    int order = strcmp(first->id ? first->id : "", second->id ? second->id : "");
    if (!order)
        order = COMPARE(first->size, second->size);
    return order ? order : strcmp(first->path, second->path);
}

void ledger_add_results(struct ledger *ledger, const result_list *results,
                        const struct settings *settings,
                        char *(*replay_command)(const void *context, const char *input),
                        const void *context) {
    LIST(size_t) smallest = {0};
    LIST_EACH (result, results) {
        const struct outcome *outcome = &result->outcome;
        struct ledger_row row = {.path = memory_string(result->path),
                                 .verdict = memory_intern(outcome_verdict_name(outcome->verdict)),
                                 .size = outcome->size};
        memcpy(row.used, outcome->used, sizeof row.used);
        memcpy(row.allowed, outcome->allowed, sizeof row.allowed);
        if (outcome->verdict != VERDICT_OK) {
            row.id = cause_of(outcome).id;
            row.message = finding_headline(outcome, settings);
            size_t i = 0;
            while (i < smallest.count && ledger->rows.items[smallest.items[i]].id != row.id)
                i++;
            if (i == smallest.count)
                LIST_ADD(&smallest, ledger->rows.count);
            else if (ledger_compare_by_failure(&row, &ledger->rows.items[smallest.items[i]]) < 0)
                smallest.items[i] = ledger->rows.count;
        }
        LIST_ADD(&ledger->rows, row);
    }
    LIST_EACH (index, &smallest) {
        FREED char *replay = replay_command(context, results->items[*index].path);
        ledger->rows.items[*index].details = details_of(&results->items[*index], replay);
    }
    free(smallest.items);
}

static json_t *row_json(const struct ledger_row *row) {
    json_t *object = json_pack("{ss ss* ss* sO*}", "verdict", row->verdict, "id", row->id,
                               "message", row->message, "details", row->details);
    json_set_path(object, "path", row->path);
    json_set_amount(object, "size", row->size);
    for (size_t kind = 0; kind < RECORD_KINDS; kind++) {
        json_set_amount(object, used_keys[kind], row->used[kind]);
        json_set_limit(object, allowed_keys[kind], row->allowed[kind]);
    }
    return object;
}

bool ledger_save_shard(const struct ledger *ledger, const char *folder, unsigned index,
                       unsigned count) {
    FREED char *shards = memory_format("%s/shards", folder);
    if (!files_make_folder(shards))
        return false;
    json_t *rows = json_array();
    json_t *edges = json_array();
    json_t *plot = json_array();
    LIST_EACH (row, &ledger->rows)
        json_array_append_new(rows, row_json(row));
    for (size_t i = 0; i < ledger->edge_count; i++)
        json_array_append_new(edges, json_integer((json_int_t)ledger->edge_times[i]));
    LIST_EACH (point, &ledger->plot)
        json_array_append_new(plot, json_pack("{sI sI}", "time_ms", (json_int_t)point->time_ms,
                                              "edges", (json_int_t)point->edges));
    FREED char *path = memory_format("%s/%u-of-%u.json", shards, index, count);
    return json_save(path, json_pack("{si si sO so so so}", "schema_version", JSON_SCHEMA_VERSION,
                                     "shard", (int)index, "header", ledger->header, "rows", rows,
                                     "edges", edges, "plot", plot));
}

static bool read_row(struct ledger *ledger, const json_t *object) {
    const char *id = json_get_text(object, "id");
    json_t *details = json_object_get(object, "details");
    struct ledger_row row = {.path = json_get_path(object, "path"),
                             .verdict = memory_intern(json_get_text(object, "verdict")),
                             .id = *id ? memory_intern(id) : NULL,
                             .size = json_get_amount(object, "size")};
    if (!row.path)
        return false;
    row.message = memory_string(json_get_text(object, "message"));
    row.details = json_is_object(details) ? json_incref(details) : NULL;
    for (size_t kind = 0; kind < RECORD_KINDS; kind++) {
        row.used[kind] = json_get_amount(object, used_keys[kind]);
        row.allowed[kind] = json_get_limit(object, allowed_keys[kind]);
    }
    LIST_ADD(&ledger->rows, row);
    return true;
}

static bool read_shard(struct ledger *ledger, const char *path, unsigned index) {
    json_t *shard = json_read_own(path, JSON_SCHEMA_VERSION);
    if (!shard)
        return false;
    json_t *header = json_object_get(shard, "header");
    bool is_whole = json_get_amount(shard, "shard") == index && json_is_object(header) &&
                    json_is_array(json_object_get(shard, "rows"));
    size_t i;
    json_t *item;
    if (is_whole && !ledger->header) {
        ledger->header = json_incref(header);
        json_array_foreach (json_object_get(shard, "plot"), i, item)
            LIST_ADD(&ledger->plot,
                     {json_get_amount(item, "time_ms"), json_get_amount(item, "edges")});
    }
    json_array_foreach (json_object_get(shard, "rows"), i, item)
        is_whole = is_whole && read_row(ledger, item);
    json_array_foreach (json_object_get(shard, "edges"), i, item)
        note_edge(ledger, i % RECORD_EDGES_MAX, (uint64_t)json_integer_value(item));
    bool agrees = json_equal(header, ledger->header);
    json_decref(shard);
    return !is_whole
               ? fail("%s is not the whole of that shard; run that shard again", path)
               : agrees ||
                     fail("%s is of other inputs, or another program, command or budget, than "
                          "the shards before it",
                          path);
}

// N, or 0 if the shards don't agree on one.
static unsigned count_shards(const char *shards) {
    DIR *folder = opendir(shards);
    unsigned long count = 0;
    bool agree = true;
    for (const struct dirent *entry; folder && agree && (entry = readdir(folder));) {
        const char *digits =
            text_after(entry->d_name + strspn(entry->d_name, "0123456789"), "-of-");
        unsigned long found = digits ? strtoul(digits, NULL, 10) : 0;
        if (!found || found > LEDGER_SHARDS_MAX)
            continue;
        if (count && found != count)
            agree = fail("%s holds shards of %lu and of %lu; remove the older set", shards, count,
                         found);
        count = found;
    }
    if (folder)
        closedir(folder);
    if (!count)
        fail("%s holds no shard", shards);
    return agree ? (unsigned)count : 0;
}

bool ledger_merge_shards(struct ledger *ledger, const char *folder) {
    FREED char *shards = memory_format("%s/shards", folder);
    unsigned count = count_shards(shards);
    bool is_whole = count > 0;
    for (unsigned i = 1; i <= count; i++) {
        FREED char *path = memory_format("%s/%u-of-%u.json", shards, i, count);
        is_whole &= files_exists("%s", path)
                        ? read_shard(ledger, path, i)
                        : fail("shard %u/%u is missing; run it, and merge again", i, count);
    }
    json_object_del(ledger->header, LEDGER_DIGEST);
    return is_whole;
}

void ledger_free(struct ledger *ledger) {
    LIST_EACH (row, &ledger->rows) {
        free(row->path);
        free(row->message);
        json_decref(row->details);
    }
    free(ledger->rows.items);
    free(ledger->edge_times);
    free(ledger->plot.items);
    json_decref(ledger->header);
}
