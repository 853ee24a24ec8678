// The ledger of one part of a triage, as the file OUT/shards/I-of-N.json.
#include "campaign/shards.h"

#include <dirent.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "defects/signature_json.h"

static json_t *row_json(const struct ledger_row *row) {
    json_t *object = json_pack("{ss ss* ss* sO* so*}", "verdict", row->verdict, "id",
                               row->failure_id, "message", row->message, "details", row->details,
                               "signature", row->signature ? signature_json(row->signature) : NULL);
    json_set_path(object, "path", row->path);
    json_set_amount(object, "size", row->size);
    json_set_usage(object, JSON_OWN_STYLE, row->used, row->allowed);
    json_set_amount(object, "resident_bytes", row->resident_peak);
    return object;
}

bool shards_save(const struct ledger *ledger, const char *folder, unsigned index, unsigned count) {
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
                             .failure_id = *id ? memory_intern(id) : NULL,
                             .size = json_get_amount(object, "size"),
                             .resident_peak = json_get_amount(object, "resident_bytes")};
    if (!row.path)
        return false;
    row.message = memory_string(json_get_text(object, "message"));
    row.details = json_is_object(details) ? json_incref(details) : NULL;
    json_get_usage(object, JSON_OWN_STYLE, row.used, row.allowed);
    const json_t *signature = *id ? json_object_get(object, "signature") : NULL;
    row.signature = signature ? signature_from_json(signature) : NULL;
    LIST_ADD(&ledger->rows, row);
    return !signature || row.signature;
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
        ledger_note_edge(ledger, i % RECORD_EDGES_MAX, (uint64_t)json_integer_value(item));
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

bool shards_merge(struct ledger *ledger, const char *folder) {
    FREED char *shards = memory_format("%s/shards", folder);
    unsigned count = count_shards(shards);
    bool is_whole = count > 0;
    for (unsigned i = 1; i <= count; i++) {
        FREED char *path = memory_format("%s/%u-of-%u.json", shards, i, count);
        is_whole &= files_exists("%s", path)
                        ? read_shard(ledger, path, i)
                        : fail("shard %u/%u is missing; run it, and merge again", i, count);
    }
    json_object_del(ledger->header, SHARDS_DIGEST);
    ledger_group(ledger);
    return is_whole;
}
