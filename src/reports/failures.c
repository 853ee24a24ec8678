// failures.json.
#include "reports/failures.h"

#include <inttypes.h>
#include <string.h>

#include "basics/fail.h"
#include "basics/period.h"
#include "basics/quote.h"
#include "basics/terminal.h"
#include "core/budget.h"

static int compare_by_time(const void *a, const void *b) {
    const struct ledger_row *first = a;
    const struct ledger_row *second = b;
    int order = COMPARE(afl_folder_time_of(first->path), afl_folder_time_of(second->path));
    return order ? order : strcmp(first->path, second->path);
}

// The rows come smallest first.
static json_t *failure_of(struct ledger_row *rows, size_t count) {
    json_t *failure = json_pack("{ss}", "id", rows->id);
    json_object_update(failure, rows->details);
    json_set_path(failure, "smallestInput", rows->path);
    json_set_amount(failure, "smallestSize", rows->size);
    json_set_amount(failure, "bytes", rows->used[RECORD_BYTES]);
    json_set_limit(failure, "bytesAllowed", rows->allowed[RECORD_BYTES]);
    json_set_amount(failure, "timeNs", rows->used[RECORD_TIME]);
    json_set_limit(failure, "timeAllowedNs", rows->allowed[RECORD_TIME]);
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
    LIST_SORT(&ledger->rows, ledger_compare_by_failure);
    LIST(json_t *) found = {0};
    struct ledger_row *rows = ledger->rows.items;
    for (size_t first = 0, end = 0; first < ledger->rows.count; first = end) {
        while (end < ledger->rows.count && rows[end].id == rows[first].id)
            end++;
        if (rows[first].id)
            LIST_ADD(&found, failure_of(rows + first, end - first));
    }
    LIST_SORT(&found, compare_by_appearance);
    json_t *failures = json_array();
    LIST_EACH (failure, &found)
        json_array_append_new(failures, *failure);
    free(found.items);
    return failures;
}

json_t *failures_read(const char *path) {
    json_t *failures = json_read(path);
    bool is_valid = json_is_array(failures);
    size_t i;
    json_t *failure;
    json_array_foreach (failures, i, failure)
        is_valid = is_valid && *json_get_text(json_object_get(failure, "failure"), "type");
    if (is_valid)
        return failures;
    if (failures)
        fail("%s is not an array of failures, each with a type", path);
    json_decref(failures);
    return NULL;
}

char *failures_loose_key(const json_t *failure) {
    const json_t *cause = json_object_get(failure, "failure");
    struct memory_stream stream;
    fputs(json_get_text(cause, "type"), memory_open(&stream));
    size_t i;
    json_t *frame;
    json_array_foreach (json_object_get(cause, "trace"), i, frame) {
        const char *name = json_get_text(frame, "methodName");
        const char *offset = strstr(name, "+0x");
        fprintf(stream.file, "\n%.*s", (int)(offset ? (size_t)(offset - name) : strlen(name)),
                name);
    }
    return memory_close(&stream);
}

static bool matches(const json_t *failure, const json_t *known, bool by_id) {
    if (by_id)
        return !strcmp(json_get_text(failure, "id"), json_get_text(known, "id"));
    FREED char *key = failures_loose_key(failure);
    FREED char *known_key = failures_loose_key(known);
    return !strcmp(key, known_key);
}

// An edit moves lines, and so changes ids. Each known failure that is gone therefore excuses one
// with the same functions.
size_t failures_mark_new(json_t *failures, const json_t *baseline) {
    FREED bool *is_taken = memory_zeroed(json_array_size(baseline) + 1, sizeof *is_taken);
    size_t count = json_array_size(failures);
    size_t i;
    json_t *failure;
    json_array_foreach (failures, i, failure)
        json_object_set_new(failure, "new", json_true());
    for (int pass = 0; pass < 2; pass++)
        json_array_foreach (failures, i, failure)
            for (size_t j = 0;
                 j < json_array_size(baseline) && json_is_true(json_object_get(failure, "new"));
                 j++)
                if (!is_taken[j] && matches(failure, json_array_get(baseline, j), pass == 0)) {
                    is_taken[j] = true;
                    json_object_set_new(failure, "new", json_false());
                    count--;
                }
    return count;
}

char *failures_frame_text(const json_t *frame) {
    const char *file = json_get_text(frame, "fileName");
    uint64_t line = json_get_amount(frame, "lineNumber");
    FREED char *text =
        line ? memory_format("%s (%s:%" PRIu64 ")", json_get_text(frame, "methodName"), file, line)
             : memory_format("%s (%s)", json_get_text(frame, "methodName"),
                             *file ? file : json_get_text(frame, "declaringClass"));
    return quote_printable(text);
}

static void print_field(FILE *out, const char *title, const char *text) {
    FREED char *printable = quote_printable(text);
    fprintf(out, "    %-9s %s\n", title, printable);
}

void failures_print(FILE *out, const json_t *failures) {
    if (json_array_size(failures))
        fprintf(out, "%-12s  %-26s %6s %9s %8s\n", "FAILURE", "TYPE", "INPUTS", "SMALLEST",
                "FIRST");
    size_t i;
    json_t *failure;
    json_array_foreach (failures, i, failure) {
        const json_t *cause = json_object_get(failure, "failure");
        const json_t *is_new = json_object_get(failure, "new");
        FREED char *type = quote_printable(json_get_text(cause, "type"));
        fprintf(out, "%s%-12s  %-26s%s %6zu %9" PRIu64 " %8s%s\n",
                terminal_colour(out, TERMINAL_RED), json_get_text(failure, "id"), type,
                terminal_colour(out, TERMINAL_PLAIN),
                json_array_size(json_object_get(failure, "inducingInputs")),
                json_get_amount(failure, "smallestSize"),
                period_format(json_get_amount(failure, "firstTime")).text,
                !is_new                ? ""
                : json_is_true(is_new) ? "  new"
                                       : "  in the baseline");
        print_field(out, "message:", json_get_text(failure, "firstMessage"));
        size_t depth;
        json_t *frame;
        json_array_foreach (json_object_get(cause, "trace"), depth, frame) {
            FREED char *text = failures_frame_text(frame);
            print_field(out, depth ? "" : "in:", text);
        }
        print_field(out, "replay:", json_get_text(failure, "replay"));
        fputc('\n', out);
    }
}
