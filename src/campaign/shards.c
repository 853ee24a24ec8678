// What one part of a triage has measured.
#include "campaign/shards.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "campaign/afl_folder.h"
#include "report/failures.h"
#include "report/released.h"

#define SHARD_VERSION 2

// Every finding is described, because the merge may show any of them.
static json_t *row_json(const struct result *result, const struct pipeline *pipeline) {
    const struct outcome *outcome = &result->outcome;
    json_t *findings = json_array();
    for (struct finding *finding = result->finding; finding; finding = finding->next) {
        pipeline_describe(pipeline, finding);
        json_array_append_new(findings, failures_json_of_finding(finding));
    }
    json_t *object = json_pack("{ss ss* so}", "verdict", outcome_verdict_name(outcome->verdict),
                               OUTCOME_UNJUDGED, outcome->unjudged, "findings", findings);
    json_set_path(object, "path", result->path);
    json_set_amount(object, "size", outcome->size);
    json_set_usage(object, JSON_OWN_STYLE, outcome->used, outcome->allowed);
    json_set_amount(object, "resident_bytes", outcome->resident_peak);
    return object;
}

bool shards_save(const char *folder, struct shard shard, const struct folder_facts *facts,
                 const struct pipeline *pipeline) {
    FREED char *shards = memory_format("%s/shards", folder);
    if (!files_make_folder(shards))
        return false;
    json_t *header = overview_json(&facts->overview);
    json_t *rows = json_array();
    json_t *edges = json_array();
    json_t *plot = json_array();
    json_object_set_new(header, "digest", json_sprintf("%016" PRIx64, shard.digest));
    LIST_EACH (result, &pipeline->results)
        json_array_append_new(rows, row_json(result, pipeline));
    for (size_t i = 0; i < facts->edge_count; i++)
        json_array_append_new(edges, json_integer((json_int_t)facts->edge_times[i]));
    LIST_EACH (point, &facts->plot)
        json_array_append_new(plot, json_pack("{sI sI}", "time_ms", (json_int_t)point->time_ms,
                                              "edges", (json_int_t)point->edges));
    FREED char *path = memory_format("%s/%u-of-%u.json", shards, shard.index, shard.count);
    return json_save(path, json_pack("{si si so so so so}", "schema_version", SHARD_VERSION,
                                     "shard", (int)shard.index, "header", header, "rows", rows,
                                     "edges", edges, "plot", plot));
}

// Returns false if there is none, because it wasn't whole.
static bool add_finding(struct result *result, struct finding *finding) {
    struct finding **next = &result->finding;
    while (*next)
        next = &(*next)->next;
    if ((*next = finding)) {
        finding->marks[MARK_NAME] = finding_mark_of_name(result->path);
        finding->found_ms = afl_folder_time_of(result->path);
    }
    return finding;
}

static bool read_row(result_list *results, const json_t *row, const json_t *rows) {
    struct result result = {json_get_path(row, "path"),
                            {.verdict = outcome_verdict_named(json_get_text(row, "verdict")),
                             .unjudged = json_get_interned(row, OUTCOME_UNJUDGED),
                             .size = json_get_amount(row, "size"),
                             .resident_peak = json_get_amount(row, "resident_bytes")},
                            NULL,
                            .growth = NULL};
    json_get_usage(row, JSON_OWN_STYLE, result.outcome.used, result.outcome.allowed);
    const json_t *findings = json_object_get(row, "findings");
    bool is_whole = result.path && result.outcome.verdict < VERDICTS;
    size_t i;
    json_t *item;
    json_array_foreach (findings, i, item)
        is_whole = is_whole && add_finding(&result, failures_finding_from(item));
    if (is_whole && !findings && result.outcome.verdict != VERDICT_OK)
        add_finding(&result, released_finding_of_row(row, rows));
    LIST_ADD(results, result);
    return is_whole && !result.finding == (result.outcome.verdict == VERDICT_OK);
}

struct merge {
    struct folder_facts *facts;
    result_list *results;
    json_t *header; // of the first shard
};

static bool read_shard(struct merge *merge, const char *path, unsigned index) {
    json_t *shard = json_read_own(path, SHARD_VERSION);
    if (!shard)
        return false;
    json_t *header = json_object_get(shard, "header");
    json_t *rows = json_object_get(shard, "rows");
    bool is_whole =
        json_get_amount(shard, "shard") == index && json_is_object(header) && json_is_array(rows);
    size_t i;
    json_t *item;
    if (is_whole && !merge->header) {
        merge->header = json_incref(header);
        merge->facts->overview = overview_from_json(header);
        json_array_foreach (json_object_get(shard, "plot"), i, item)
            LIST_ADD(&merge->facts->plot,
                     {json_get_amount(item, "time_ms"), json_get_amount(item, "edges")});
    }
    json_array_foreach (rows, i, item)
        is_whole = is_whole && read_row(merge->results, item, rows);
    json_array_foreach (json_object_get(shard, "edges"), i, item)
        folder_note_edge(merge->facts, i % RECORD_EDGES_MAX, (uint64_t)json_integer_value(item));
    bool agrees = json_equal(header, merge->header);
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
        if (!found || found > SHARDS_MAX)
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

bool shards_merge(const char *folder, struct folder_facts *facts, result_list *results) {
    struct merge merge = {facts, results, NULL};
    FREED char *shards = memory_format("%s/shards", folder);
    unsigned count = count_shards(shards);
    bool is_whole = count > 0;
    for (unsigned i = 1; i <= count; i++) {
        FREED char *path = memory_format("%s/%u-of-%u.json", shards, i, count);
        is_whole &= files_exists("%s", path)
                        ? read_shard(&merge, path, i)
                        : fail("shard %u/%u is missing; run it, and merge again", i, count);
    }
    json_decref(merge.header);
    if (is_whole)
        LIST_SORT(results, outcome_compare_paths);
    return is_whole;
}
