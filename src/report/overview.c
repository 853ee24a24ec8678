// What summary.json says of a campaign as a whole.
#include "report/overview.h"

json_t *overview_json(const struct overview *overview) {
    json_t *object = json_header(overview->command.items, &overview->budget);
    json_t *configuration = json_pack("{so}", "testClassName", json_text(overview->subject));
    json_set_amount(configuration, "duration", overview->duration_ms);
    json_object_set_new(object, "configuration", configuration);
    json_object_set_new(object, "frameworkClassName", json_text(overview->label));
    if (overview->warnings.count)
        json_set_paths(object, "warnings", overview->warnings.items);
    return object;
}

struct overview overview_from_json(const json_t *object) {
    const json_t *configuration = json_object_get(object, "configuration");
    const json_t *budget = json_object_get(object, "budget");
    return (struct overview){json_get_interned(object, "fuzzbudget_version"),
                             memory_intern(json_get_text(configuration, "testClassName")),
                             memory_intern(json_get_text(object, "frameworkClassName")),
                             json_get_amount(configuration, "duration"),
                             json_get_paths(object, "command"),
                             budget,
                             json_get_budget(budget),
                             json_get_paths(object, "warnings"),
                             json_get_amount(object, "totalSavedInputs"),
                             json_get_paths(object, "notReproduced")};
}

void overview_free(struct overview *overview) {
    strings_free(&overview->command);
    strings_free(&overview->warnings);
    strings_free(&overview->not_reproduced);
}

int overview_compare_points(const void *a, const void *b) {
    const struct coverage_point *first = a;
    const struct coverage_point *second = b;
    int order = COMPARE(first->time_ms, second->time_ms);
    return order ? order : COMPARE(second->edges, first->edges);
}
