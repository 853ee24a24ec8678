// Defects and findings in JSON. The keys in camel case are Zeugma's, or follow its style.
#include "report/failures.h"

#include <inttypes.h>

#include "base/fail.h"
#include "base/files.h"
#include "core/budget.h"
#include "defects/place.h"
#include "grow/summary.h"
#include "report/released.h"

static json_t *frame_json(const struct frame *frame) {
    return json_pack("{so so so so si}", "module", json_text(frame->module), "offset",
                     json_sprintf("0x%" PRIx64, frame->offset), "function",
                     json_text(frame->function), "file", json_text(frame->file), "line",
                     (int)frame->line);
}

json_t *failures_json_of_stack(const frame_list *stack) {
    json_t *frames = json_array();
    LIST_EACH (frame, stack)
        json_array_append_new(frames, frame_json(frame));
    return frames;
}

json_t *failures_json_of_cycle(const struct cycle *cycle) {
    json_t *functions = json_array();
    LIST_EACH (call, &cycle->calls)
        json_array_insert_new(functions, 0, json_text(call->name));
    return json_pack("{sI so}", "turns", (json_int_t)cycle->turns, "functions", functions);
}

// Zeugma allows no other key in a frame.
static json_t *trace_json(const frame_list *trace) {
    json_t *frames = json_array();
    LIST_EACH (frame, trace)
        json_array_append_new(
            frames, json_pack("{so so so si}", "declaringClass",
                              json_text(frame->module ? files_base_name(frame->module) : ""),
                              "methodName", json_text(frame->function), "fileName",
                              json_text(frame->file ? files_base_name(frame->file) : ""),
                              "lineNumber", (int)frame->line));
    return frames;
}

static json_t *place_json(const frame_list *place) {
    FREED char *text = place_format(place);
    return json_text(text);
}

static json_t *optional_text(const char *text) {
    return text ? json_text(text) : NULL;
}

static void set_costs(json_t *object, const struct finding *finding) {
    json_set_usage(object, JSON_FAILURE_STYLE, finding->used, finding->allowed);
    json_set_amount(object, "residentBytes", finding->resident_peak);
    json_object_update_new(object, json_pack("{sb sb so*}", "stopped", finding->was_stopped,
                                             "oneRequest", finding->is_one_request, "plainCommand",
                                             optional_text(finding->plain_command)));
}

static void get_costs(const json_t *object, struct finding *finding) {
    json_get_usage(object, JSON_FAILURE_STYLE, finding->used, finding->allowed);
    finding->resident_peak = json_get_amount(object, "residentBytes");
    finding->was_stopped = json_is_true(json_object_get(object, "stopped"));
    finding->is_one_request = json_is_true(json_object_get(object, "oneRequest"));
    finding->plain_command = json_get_interned(object, "plainCommand");
}

static json_t *details_json(const struct finding *finding) {
    json_t *object =
        json_pack("{ss so ss* s{so so} so so so* ss*}", "id", finding->id, "place",
                  place_json(&finding->blame.place), "doubt", finding->doubt, "failure", "type",
                  json_text(finding->type), "trace", trace_json(&finding->trace), "replay",
                  json_text(finding->replay), "stack", failures_json_of_stack(&finding->stack),
                  "recursion", finding->has_cycle ? failures_json_of_cycle(&finding->cycle) : NULL,
                  "smallestInputStart", finding->start);
    json_set_path(object, "smallestInput", finding->path);
    json_set_amount(object, "smallestSize", finding->size);
    set_costs(object, finding);
    json_object_update_new(
        object, json_pack("{ss* so* so so* so*}", "order", order_format(finding->order), "cost",
                          optional_text(finding->nature), "culprit", frame_json(&finding->culprit),
                          "sourceLine", optional_text(finding->source_line), "builds",
                          optional_text(finding->builds)));
    if (finding->growth)
        json_object_set_new(object, "growth", summary_json(finding->growth));
    return object;
}

static json_t *defect_json(const struct defect *defect) {
    json_t *object = details_json(defect->shown);
    json_set_amount(object, "firstTime", defect->first_ms);
    json_object_set_new(object, "firstMessage", json_text(defect->first_message));
    json_set_paths(object, "inducingInputs", defect->inputs.items);
    json_t *worst = json_object();
    json_set_path(worst, "path", defect->worst->path);
    json_set_amount(worst, "size", defect->worst->size);
    set_costs(worst, defect->worst);
    json_object_set_new(object, "worstInput", worst);
    struct known_entry entry = known_entry_of(defect);
    json_t *marks = json_array();
    LIST_EACH (mark, &entry.marks)
        json_array_append_new(marks, json_string(*mark));
    free(entry.marks.items);
    json_object_update_new(
        object, json_pack("{so so* so* so* so* so*}", "inputMarks", marks, "new",
                          defect->standing ? json_boolean(defect->standing == DEFECT_NEW) : NULL,
                          "comment", defect->comment ? json_text(defect->comment) : NULL, "moved",
                          defect->standing == DEFECT_MOVED ? json_true() : NULL, "byNames",
                          defect->standing == DEFECT_BY_NAMES ? json_true() : NULL, "hint",
                          defect->hint ? json_text(defect->hint) : NULL));
    return object;
}

json_t *failures_json(const defect_list *defects) {
    json_t *array = json_array();
    LIST_EACH (defect, defects)
        json_array_append_new(array, defect_json(defect));
    return array;
}

json_t *failures_json_of_finding(const struct finding *finding) {
    json_t *paths = json_array();
    LIST_EACH (path, &finding->blame.paths) {
        frame_list frames = {path->frames.items, budget_min(path->frames.count, PLACE_FRAMES_MAX)};
        json_t *modules = json_array();
        LIST_EACH (frame, &frames)
            json_array_append_new(modules, json_text(frame->module));
        json_array_append_new(paths, json_pack("[f I o o]", path->share, (json_int_t)path->inside,
                                               place_json(&frames), modules));
    }
    json_t *object = details_json(finding);
    json_object_update_new(object, json_pack("{so ss* so}", "message", json_text(finding->message),
                                             "mark", finding->marks[MARK_CONTENT], "paths", paths));
    return object;
}

static const char *const stack_keys[] = {"function", "file", "line", "module"};

static struct frame frame_from(const json_t *frame, const char *const keys[4]) {
    return (struct frame){json_get_interned(frame, keys[0]), json_get_interned(frame, keys[1]),
                          (unsigned)json_get_amount(frame, keys[2]),
                          json_get_interned(frame, keys[3]),
                          .offset = strtoull(json_get_text(frame, "offset"), NULL, 16)};
}

static frame_list frames_from(const json_t *array, const char *const keys[4]) {
    frame_list frames = {0};
    size_t i;
    json_t *frame;
    json_array_foreach (array, i, frame)
        LIST_ADD(&frames, frame_from(frame, keys));
    return frames;
}

struct finding *failures_details_from(const json_t *object) {
    const json_t *failure = json_object_get(object, "failure");
    const json_t *recursion = json_object_get(object, "recursion");
    const json_t *functions = json_object_get(recursion, "functions");
    struct finding *finding = memory_zeroed(1, sizeof *finding);
    *finding = (struct finding){
        .type = memory_intern(json_get_text(failure, "type")),
        .id = memory_intern(json_get_text(object, "id")),
        .doubt = json_get_interned(object, "doubt"),
        .order = order_parse(json_get_text(object, "order")),
        .path = json_get_path(object, "smallestInput"),
        .size = json_get_limit(object, "smallestSize"),
        .message = memory_string(json_get_text(object, "message")),
        .source_line = json_get_interned(object, "sourceLine"),
        .builds = json_get_interned(object, "builds"),
        .stack = frames_from(json_object_get(object, "stack"), stack_keys),
        .trace =
            frames_from(json_object_get(failure, "trace"),
                        (const char *[]){"methodName", "fileName", "lineNumber", "declaringClass"}),
        .has_cycle = recursion,
        .cycle.turns = json_get_amount(recursion, "turns"),
        .replay = json_get_path(object, "replay"),
        .start = json_get_path(object, "smallestInputStart"),
        .growth = summary_from_json(json_object_get(object, "growth"))};
    get_costs(object, finding);
    const json_t *culprit = json_object_get(object, "culprit");
    finding->culprit = culprit || !finding->trace.count ? frame_from(culprit, stack_keys)
                                                        : finding->trace.items[0];
    for (size_t i = json_array_size(functions); i--;)
        if (json_is_string(json_array_get(functions, i)))
            LIST_ADD(&finding->cycle.calls,
                     {0, memory_intern(json_string_value(json_array_get(functions, i)))});
    return finding;
}

static bool read_path(json_t *array, struct blame *blame) {
    struct path path = {0};
    json_int_t inside;
    const char *text;
    json_t *modules;
    if (json_unpack(array, "[F I s o]", &path.share, &inside, &text, &modules) != 0)
        return false;
    FREED char *problem = place_parse(text, &path.frames);
    path.inside = budget_min((uint64_t)inside, path.frames.count);
    for (size_t i = 0; i < path.frames.count; i++)
        if (json_is_string(json_array_get(modules, i)))
            path.frames.items[i].module =
                memory_intern(json_string_value(json_array_get(modules, i)));
    LIST_ADD(&blame->paths, path);
    return !problem;
}

struct finding *failures_finding_from(const json_t *object) {
    struct finding *finding = failures_details_from(object);
    FREED char *problem = place_parse(json_get_text(object, "place"), &finding->blame.place);
    bool is_whole = !problem && *finding->type && *finding->id && finding->path;
    finding->marks[MARK_CONTENT] = json_get_interned(object, "mark");
    size_t i;
    json_t *path;
    json_array_foreach (json_object_get(object, "paths"), i, path)
        is_whole = is_whole && read_path(path, &finding->blame);
    if (is_whole)
        return finding;
    finding_free(finding);
    return NULL;
}

static void add_entry(struct known *known, const json_t *object, const struct finding *finding) {
    struct known_entry entry = {finding->type, .is_for_inputs = finding->doubt, .comment = "",
                                .order = finding->order};
    LIST_EACH (frame, &finding->blame.place)
        LIST_ADD(&entry.place, *frame);
    size_t i;
    json_t *mark;
    json_array_foreach (json_object_get(object, "inputMarks"), i, mark)
        if (json_is_string(mark))
            LIST_ADD(&entry.marks, memory_intern(json_string_value(mark)));
    LIST_ADD(&known->entries, entry);
}

// It has only what tells it from the finding that is shown.
static struct finding *worst_from(const json_t *object, const struct finding *shown) {
    struct finding *worst = memory_zeroed(1, sizeof *worst);
    *worst = (struct finding){.type = shown->type,
                              .id = shown->id,
                              .path = json_get_path(object, "path"),
                              .size = json_get_limit(object, "size")};
    get_costs(object, worst);
    return worst;
}

static bool read_defect(const char *path, const json_t *object, defect_list *defects,
                        struct known *known) {
    const json_t *is_new = json_object_get(object, "new");
    struct defect defect = {.shown = failures_details_from(object),
                            .inputs = json_get_paths(object, "inducingInputs"),
                            .first_ms = json_get_amount(object, "firstTime"),
                            .first_message = memory_intern(json_get_text(object, "firstMessage")),
                            .standing = !is_new                ? DEFECT_UNJUDGED
                                        : json_is_true(is_new) ? DEFECT_NEW
                                                               : DEFECT_KNOWN};
    const json_t *worst = json_object_get(object, "worstInput");
    defect.worst = worst ? worst_from(worst, defect.shown) : defect.shown;
    LIST_ADD(&defect.findings, defect.shown);
    if (worst)
        LIST_ADD(&defect.findings, defect.worst);
    LIST_ADD(defects, defect);
    if (!*defect.shown->type)
        return fail("%s is not an array of failures, each with a type", path);
    FREED char *problem = place_parse(json_get_text(object, "place"), &defect.shown->blame.place);
    if (problem)
        return fail("%s: the place of defect %s is broken: %s", path, defect.shown->id, problem);
    if (known)
        add_entry(known, object, defect.shown);
    released_convert_failure(object, &defect, known);
    return true;
}

bool failures_read(const char *path, defect_list *defects, struct known *known) {
    json_t *whole = json_read(path);
    json_t *array = json_object_get(whole, "defects") ? json_object_get(whole, "defects") : whole;
    bool is_read = whole && (json_is_array(array) ||
                             fail("%s is not an array of failures, each with a type; a baseline is "
                                  "a failures.json, or the --json of grow",
                                  path));
    size_t i;
    json_t *object;
    json_array_foreach (array, i, object)
        is_read = is_read && read_defect(path, object, defects, known);
    json_decref(whole);
    return is_read;
}
