// failures.json.
#include "campaign/failures.h"

#include <string.h>

#include "base/fail.h"
#include "core/budget.h"

static int compare_by_time(const void *a, const void *b) {
    const struct ledger_row *first = a;
    const struct ledger_row *second = b;
    int order = COMPARE(afl_folder_time_of(first->path), afl_folder_time_of(second->path));
    return order ? order : strcmp(first->path, second->path);
}

// What a baseline of release 0.1.0 calls these rows.
static json_t *failure_ids_of(const struct ledger_row *rows, size_t count) {
    json_t *ids = json_array();
    for (size_t i = 0; i < count; i++)
        if (!json_has_text(ids, rows[i].failure_id))
            json_array_append_new(ids, json_string(rows[i].failure_id));
    return ids;
}

// The rows come smallest first.
static json_t *failure_of(struct ledger_row *rows, size_t count) {
    json_t *failure = json_pack("{ss}", "id", rows->id);
    if (rows->defect)
        json_object_update_new(failure, json_pack("{ss ss*}", "place", rows->defect->place, "doubt",
                                                  signature_doubt(rows->defect)));
    json_object_set_new(failure, "failureIds", failure_ids_of(rows, count));
    json_object_update(failure, rows->details);
    json_set_path(failure, "smallestInput", rows->path);
    json_set_amount(failure, "smallestSize", rows->size);
    json_set_usage(failure, JSON_FAILURE_STYLE, rows->used, rows->allowed);
    json_set_amount(failure, "residentBytes", rows->resident_peak);
    qsort(rows, count, sizeof *rows, compare_by_time);
    uint64_t first_ms = afl_folder_time_of(rows->path);
    json_set_amount(failure, "firstTime", first_ms == BUDGET_NONE ? 0 : first_ms);
    json_object_set_new(failure, "firstMessage", json_text(rows->message));
    LIST(char *) paths = {0};
    for (size_t i = 0; i < count; i++)
        LIST_ADD(&paths, rows[i].path);
    json_set_paths(failure, "inducingInputs", paths.items);
    free(paths.items);
    return failure;
}

static int compare_by_appearance(const void *a, const void *b) {
    const json_t *first = *(json_t *const *)a;
    const json_t *second = *(json_t *const *)b;
    int order = COMPARE(json_get_amount(first, "firstTime"), json_get_amount(second, "firstTime"));
    return order ? order : strcmp(json_get_text(first, "id"), json_get_text(second, "id"));
}

json_t *failures_from(struct ledger *ledger) {
    LIST_SORT(&ledger->rows, ledger_compare_by_defect);
    json_t *found = json_array();
    struct ledger_row *rows = ledger->rows.items;
    for (size_t first = 0, end = 0; first < ledger->rows.count; first = end) {
        while (end < ledger->rows.count && rows[end].id == rows[first].id)
            end++;
        if (rows[first].id)
            json_array_append_new(found, failure_of(rows + first, end - first));
    }
    json_t *failures = json_sorted(found, compare_by_appearance);
    json_decref(found);
    return failures;
}

const char *failures_type_of(const json_t *failure) {
    return json_get_text(json_object_get(failure, "failure"), "type");
}

json_t *failures_read(const char *path) {
    json_t *whole = json_read(path);
    json_t *defects = json_object_get(whole, "defects"); // in the JSON of `grow`
    json_t *failures = json_incref(defects ? defects : whole);
    json_decref(whole);
    bool is_valid = json_is_array(failures);
    size_t i;
    json_t *failure;
    json_array_foreach (failures, i, failure)
        is_valid = is_valid && *failures_type_of(failure);
    if (is_valid)
        return failures;
    if (failures)
        fail("%s is not an array of failures, each with a type", path);
    json_decref(failures);
    return NULL;
}
