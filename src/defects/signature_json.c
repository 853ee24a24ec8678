// Signatures in JSON. Each step is written once, and the routes refer to it by its index.
#include "defects/signature_json.h"

#define ROUTES_MAX (RECORD_BURST_MAX + RECORD_SAMPLES_MAX + 1)

static json_t *step_json(const struct step *step) {
    return json_pack("[o o o I I I I I I]", json_text(step->module), json_text(step->function),
                     json_text(step->file), (json_int_t)step->line, (json_int_t)step->start,
                     (json_int_t)step->fingerprint, (json_int_t)step->offset,
                     (json_int_t)step->range.low, (json_int_t)step->range.high);
}

json_t *signature_json(const struct signature *signature) {
    LIST(const struct step *) written = {0};
    json_t *steps = json_array();
    json_t *routes = json_array();
    LIST_EACH (route, &signature->routes) {
        json_t *indexes = json_array();
        LIST_EACH (step, &route->steps) {
            size_t index = 0;
            while (index < written.count && written.items[index] != *step)
                index++;
            if (index == written.count) {
                LIST_ADD(&written, *step);
                json_array_append_new(steps, step_json(*step));
            }
            json_array_append_new(indexes, json_integer((json_int_t)index));
        }
        json_array_append_new(routes, json_pack("[I I o I]", (json_int_t)route->weight,
                                                (json_int_t)route->inside, indexes,
                                                (json_int_t)route->sized));
    }
    free(written.items);
    return json_pack("{so ss ss sI so so}", "type", json_text(signature->type), "id", signature->id,
                     "place", signature->place, "main_route", (json_int_t)signature->main_route,
                     "steps", steps, "routes", routes);
}

static const char *intern(const json_t *text) {
    return json_is_string(text) ? memory_intern(json_string_value(text)) : NULL;
}

static bool read_step(json_t *array, struct step *step) {
    json_t *texts[3];
    json_int_t numbers[6];
    if (json_unpack(array, "[o o o I I I I I I]", texts, texts + 1, texts + 2, numbers, numbers + 1,
                    numbers + 2, numbers + 3, numbers + 4, numbers + 5) != 0)
        return false;
    *step = (struct step){.module = intern(texts[0]),
                          .function = intern(texts[1]),
                          .file = intern(texts[2]),
                          .line = (unsigned)numbers[0],
                          .start = (uint64_t)numbers[1],
                          .fingerprint = (uint32_t)numbers[2],
                          .offset = (uint32_t)numbers[3],
                          .range = {(uint32_t)numbers[4], (uint32_t)numbers[5]}};
    return step->module;
}

static bool read_route(json_t *array, struct signature *signature, size_t step_count) {
    json_int_t weight;
    json_int_t inside;
    json_int_t sized;
    json_t *indexes;
    if (json_unpack(array, "[I I o I]", &weight, &inside, &indexes, &sized) != 0 || weight < 1 ||
        (size_t)inside > json_array_size(indexes) || json_array_size(indexes) > CHAIN_FRAMES_MAX)
        return false;
    struct route route = {
        .inside = (size_t)inside, .sized = (size_t)sized, .weight = (uint64_t)weight};
    size_t i;
    json_t *index;
    json_array_foreach (indexes, i, index)
        if ((size_t)json_integer_value(index) < step_count)
            LIST_ADD(&route.steps, &signature->own_steps[json_integer_value(index)]);
    LIST_ADD(&signature->routes, route);
    return route.steps.count == json_array_size(indexes);
}

struct signature *signature_from_json(const json_t *object) {
    const json_t *steps = json_object_get(object, "steps");
    const json_t *routes = json_object_get(object, "routes");
    struct signature *signature = memory_zeroed(1, sizeof *signature);
    signature->type = intern(json_object_get(object, "type"));
    signature->id = intern(json_object_get(object, "id"));
    signature->place = memory_string(json_get_text(object, "place"));
    signature->main_route = (size_t)json_get_amount(object, "main_route");
    signature->own_steps = memory_zeroed(json_array_size(steps) + 1, sizeof(struct step));
    bool is_whole = signature->type && signature->id && json_array_size(routes) <= ROUTES_MAX &&
                    signature->main_route < json_array_size(routes);
    size_t i;
    json_t *item;
    json_array_foreach (steps, i, item)
        is_whole = is_whole && read_step(item, &signature->own_steps[i]);
    json_array_foreach (routes, i, item)
        is_whole = is_whole && read_route(item, signature, json_array_size(steps));
    if (is_whole)
        return signature;
    signature_free(signature);
    return NULL;
}
