// A growth's summary in JSON.
#include "core/budget.h"
#include "grow/summary.h"
#include "run/corpus.h"

static json_t *text_or_nothing(const char *text) {
    return text ? json_text(text) : NULL;
}

static json_t *reading_json(const struct reading *reading) {
    json_t *object = json_object();
    json_set_amount(object, "n", reading->count);
    json_set_amount(object, "size", reading->size);
    EACH_RESOURCE (kind)
        if (!(reading->unmeasured >> kind & 1))
            json_set_amount(object, resources[kind].failure_key, reading->used[kind]);
    return object;
}

json_t *summary_json(const struct growth_summary *summary) {
    json_t *object = json_pack(
        "{so so so* so* so* so* sb}", "pattern", json_text(summary->pattern), "summary",
        json_text(summary->text), "measured", text_or_nothing(summary->measured), "budget",
        text_or_nothing(summary->budget), "hotFunction", text_or_nothing(summary->hot), "steps",
        text_or_nothing(summary->steps), "isCounted", summary->is_counted);
    if (summary->kind < RESOURCES) {
        json_t *fit = json_array();
        for (size_t i = 0; i < summary->fit_count; i++)
            json_array_append_new(fit,
                                  json_pack("{sI sI}", "size", (json_int_t)summary->fit[i].size,
                                            "cost", (json_int_t)summary->fit[i].cost));
        json_object_update_new(object,
                               json_pack("{ss sf so}", "resource", resources[summary->kind].verdict,
                                         summary->factor > 0 ? "factor" : "exponent",
                                         summary->factor > 0 ? summary->factor : summary->exponent,
                                         "fit", fit));
    }
    if (summary->break_size)
        json_set_amount(object, "breakSize", summary->break_size);
    if (summary->count)
        json_set_amount(object, "n", summary->count);
    if (summary->pattern_file) {
        json_set_path(object, "patternFile", summary->pattern_file);
        json_set_amount(object, "measuredTime", summary->measured_ms);
    }
    json_t *points = json_array();
    for (size_t i = 0; i < summary->point_count; i++)
        json_array_append_new(points, reading_json(&summary->points[i]));
    json_object_set_new(object, "points", points);
    return object;
}

struct growth_summary *summary_from_json(const json_t *object) {
    if (!json_is_object(object))
        return NULL;
    const json_t *points = json_object_get(object, "points");
    const json_t *fit = json_object_get(object, "fit");
    size_t count = budget_min(json_array_size(points), SUMMARY_POINTS_MAX);
    struct growth_summary *summary =
        memory_zeroed(1, sizeof *summary + count * sizeof *summary->points);
    FREED char *file = json_get_path(object, "patternFile");
    *summary = (struct growth_summary){
        json_get_interned(object, "pattern"),
        json_get_interned(object, "summary"),
        json_get_interned(object, "measured"),
        json_get_interned(object, "budget"),
        json_get_interned(object, "hotFunction"),
        file ? memory_intern(file) : NULL,
        json_get_interned(object, "steps"),
        NULL,
        json_is_true(json_object_get(object, "isCounted")),
        outcome_resource_of(outcome_verdict_named(json_get_text(object, "resource"))),
        json_number_value(json_object_get(object, "exponent")),
        json_number_value(json_object_get(object, "factor")),
        json_get_amount(object, "breakSize"),
        json_get_amount(object, "n"),
        json_get_amount(object, "measuredTime"),
        budget_min(json_array_size(fit), SUMMARY_FIT_POINTS),
        .point_count = count};
    for (size_t i = 0; i < summary->fit_count; i++)
        summary->fit[i] = (struct summary_point){json_get_amount(json_array_get(fit, i), "size"),
                                                 json_get_amount(json_array_get(fit, i), "cost")};
    for (size_t i = 0; i < count; i++) {
        const json_t *point = json_array_get(points, i);
        struct reading *reading = &summary->points[i];
        reading->count = json_get_amount(point, "n");
        reading->size = json_get_amount(point, "size");
        EACH_RESOURCE (kind) {
            reading->used[kind] = json_get_amount(point, resources[kind].failure_key);
            reading->unmeasured |= (unsigned)!json_object_get(point, resources[kind].failure_key)
                                   << kind;
        }
    }
    return summary;
}

struct growth_summary *summary_saved_beside(const char *input) {
    FREED char *path = corpus_sibling(input, CORPUS_INPUT_ENDING, CORPUS_GROWTH_ENDING);
    json_t *object = path ? json_read_own(path, JSON_SCHEMA_VERSION) : NULL;
    struct growth_summary *summary = summary_from_json(object);
    json_decref(object);
    return summary;
}
