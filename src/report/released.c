// Converts what earlier releases stored.
#include "report/released.h"

#include <string.h>

#include "binary/names.h"
#include "core/budget.h"
#include "core/text.h"
#include "defects/place.h"
#include "report/failures.h"

// The five frames are the place, by their names. In a stripped program a name is an address.
static void make_place_of_trace(struct finding *finding) {
    LIST_EACH (old, &finding->trace) {
        const char *function = old->function ? old->function : "";
        const char *offset = strstr(function, "+0x");
        FREED char *bare =
            memory_copy(function, offset ? (size_t)(offset - function) : strlen(function));
        FREED char *decoded = names_of_rust(bare);
        bool is_address = text_after(function, "0x");
        struct frame frame = {.name = is_address ? NULL : names_plain(decoded),
                              .offset = is_address ? strtoull(function, NULL, 16) : 0};
        if ((frame.name || frame.offset) && finding->blame.place.count < PLACE_FRAMES_MAX)
            LIST_ADD(&finding->blame.place, frame);
    }
    finding->doubt = blame_doubt(&finding->blame);
}

// An entry of this type for the defect's inputs alone.
static struct known_entry entry_for_inputs(const struct defect *defect, const char *type) {
    struct known_entry entry = {memory_intern(type), .is_for_inputs = true, .is_converted = true,
                                .is_alias = true, .comment = ""};
    LIST_EACH (input, &defect->inputs)
        LIST_ADD(&entry.marks, finding_mark_of_name(*input));
    return entry;
}

// Release 0.1.0 filed an overflow under its signal, mostly without a stack. It also filed an input
// that broke both budgets under the one that it broke first.
static void add_other_types(const struct defect *defect, bool has_place, struct known *known) {
    const struct finding *finding = defect->shown;
    if (text_after(finding->type, "SIG") && (!has_place || !finding->trace.count))
        LIST_ADD(&known->entries, entry_for_inputs(defect, OUTCOME_OVERFLOW_TYPE));
    if (!has_place && finding_resource(finding) == RESOURCE_TIME &&
        finding->used[RESOURCE_BYTES] > finding->allowed[RESOURCE_BYTES])
        LIST_ADD(&known->entries, entry_for_inputs(defect, resources[RESOURCE_BYTES].type));
}

void released_convert_failure(const json_t *object, const struct defect *defect,
                              struct known *known) {
    struct finding *finding = defect->shown;
    bool has_place = json_object_get(object, "place");
    finding->is_converted = !json_object_get(object, "inputMarks");
    if (!has_place)
        make_place_of_trace(finding);
    if (!known)
        return;
    if (finding->is_converted) {
        struct known_entry *entry = &known->entries.items[known->entries.count - 1];
        struct known_entry converted = entry_for_inputs(defect, finding->type);
        LIST_EACH (frame, &finding->blame.place)
            LIST_ADD(&converted.place, *frame);
        converted.is_for_inputs = finding->doubt;
        converted.is_alias = false;
        free(entry->place.items);
        *entry = converted;
    }
    add_other_types(defect, has_place, known);
}

// A step of release 0.2.0 is [module, function, file, line, start, fingerprint, offset, low, high].
static bool add_step(json_t *step, frame_list *frames) {
    json_t *texts[3];
    json_int_t numbers[6];
    if (json_unpack(step, "[o o o I I I I I I]", texts, texts + 1, texts + 2, numbers, numbers + 1,
                    numbers + 2, numbers + 3, numbers + 4, numbers + 5) != 0)
        return false;
    LIST_ADD(
        frames,
        {.name = json_is_string(texts[1]) ? memory_intern(json_string_value(texts[1])) : NULL,
         .pin = {true, (uint32_t)numbers[2], {0}, {(uint32_t)numbers[4], (uint32_t)numbers[5]}}});
    return true;
}

// A route is [weight, inside, indexes of steps, ...]. Only samples of time are shared out among
// routes. Of requests the main route alone counts, and each function of a recursion counts fully.
static bool read_signature(const json_t *signature, struct finding *finding) {
    const json_t *routes = json_object_get(signature, "routes");
    enum resource kind = finding_resource(finding);
    FREED char *problem = place_parse(json_get_text(signature, "place"), &finding->blame.place);
    bool is_whole = !problem;
    double total = 0;
    size_t i;
    size_t j;
    json_t *route;
    json_t *index;
    json_array_foreach (routes, i, route)
        total += json_number_value(json_array_get(route, 0));
    json_array_foreach (routes, i, route) {
        if (kind == RESOURCE_BYTES && i != json_get_amount(signature, "main_route"))
            continue;
        struct path path = {.share = kind == RESOURCE_TIME && total > 0
                                         ? json_number_value(json_array_get(route, 0)) / total
                                         : 1};
        json_array_foreach (json_array_get(route, 2), j, index)
            is_whole &= add_step(json_array_get(json_object_get(signature, "steps"),
                                                (size_t)json_integer_value(index)),
                                 &path.frames);
        path.inside =
            budget_min((uint64_t)json_integer_value(json_array_get(route, 1)), path.frames.count);
        LIST_ADD(&finding->blame.paths, path);
    }
    finding->id = memory_intern(json_get_text(signature, "id"));
    finding->doubt = blame_doubt(&finding->blame);
    return is_whole;
}

// Release 0.1.0 kept the details of only one row for each id.
static const json_t *details_of(const json_t *row, const json_t *rows) {
    size_t i;
    json_t *other;
    json_array_foreach (json_object_get(row, "details") ? NULL : rows, i, other)
        if (json_object_get(other, "details") &&
            json_equal(json_object_get(other, "id"), json_object_get(row, "id")))
            return json_object_get(other, "details");
    return json_object_get(row, "details");
}

struct finding *released_finding_of_row(const json_t *row, const json_t *rows) {
    const json_t *signature = json_object_get(row, "signature");
    struct finding *finding = failures_details_from(details_of(row, rows));
    free(finding->message);
    free(finding->path);
    finding->message = memory_string(json_get_text(row, "message"));
    finding->path = json_get_path(row, "path");
    finding->id = memory_intern(json_get_text(row, "id"));
    finding->size = json_get_amount(row, "size");
    finding->resident_peak = json_get_amount(row, "resident_bytes");
    finding->is_converted = true;
    json_get_usage(row, JSON_OWN_STYLE, finding->used, finding->allowed);
    if (!signature) {
        make_place_of_trace(finding);
        struct path path = {.inside = finding->blame.place.count, .share = 1};
        LIST_EACH (frame, &finding->blame.place)
            LIST_ADD(&path.frames, *frame);
        LIST_ADD(&finding->blame.paths, path);
    }
    if (*finding->type && finding->path && (!signature || read_signature(signature, finding)))
        return finding;
    finding_free(finding);
    return NULL;
}
