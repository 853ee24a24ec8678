// Compares defects with those of an earlier failures.json. An entry with a place is a known defect
// like any other. Release 0.1.0 and Zeugma write none, so theirs are compared by five frames.
#include "campaign/baseline.h"

#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "binary/names.h"
#include "campaign/failures.h"
#include "core/resources.h"
#include "defects/known.h"
#include "run/outcome.h"

// The same for two failures that differ only in lines and offsets.
static char *loose_key(const json_t *failure) {
    const json_t *cause = json_object_get(failure, "failure");
    struct memory_stream stream;
    fputs(json_get_text(cause, "type"), memory_open(&stream));
    size_t i;
    json_t *frame;
    json_array_foreach (json_object_get(cause, "trace"), i, frame) {
        const char *name = json_get_text(frame, "methodName");
        const char *offset = strstr(name, "+0x");
        FREED char *function = memory_copy(name, offset ? (size_t)(offset - name) : strlen(name));
        FREED char *decoded = names_of_rust(function);
        fprintf(stream.file, "\n%s", decoded);
    }
    return memory_close(&stream);
}

static bool has_same_input(const json_t *failure, const json_t *known) {
    return json_get_amount(failure, "smallestSize") == json_get_amount(known, "smallestSize") &&
           !strcmp(files_base_name(json_get_text(failure, "smallestInput")),
                   files_base_name(json_get_text(known, "smallestInput")));
}

// An input that breaks both budgets is an allocation finding, but a baseline may have it as time.
static bool was_filed_as_time(const json_t *failure, const json_t *known) {
    const struct resource_row *time = &resources[RESOURCE_TIME];
    return !strcmp(failures_type_of(known), time->type) &&
           !strcmp(failures_type_of(failure), resources[RESOURCE_BYTES].type) &&
           json_get_amount(failure, time->failure_key) >
               json_get_amount(failure, time->failure_allowed_key) &&
           has_same_input(failure, known);
}

// The five frames of a slow loop depend on where the timer hit. So two findings of time with the
// same smallest input match, whatever their frames.
static bool was_sampled_elsewhere(const json_t *failure, const json_t *known) {
    return !strcmp(failures_type_of(known), resources[RESOURCE_TIME].type) &&
           !strcmp(failures_type_of(failure), resources[RESOURCE_TIME].type) &&
           has_same_input(failure, known);
}

// A baseline may have an overflow under its signal's name, and without a stack.
static bool was_filed_as_signal(const json_t *failure, const json_t *known, bool has_same_calls) {
    return !strcmp(failures_type_of(failure), OUTCOME_OVERFLOW_TYPE) &&
           text_after(failures_type_of(known), "SIG") &&
           (has_same_calls || has_same_input(failure, known));
}

static bool shares_input(const json_t *failure, const json_t *known) {
    json_t *names = json_object();
    bool shares = false;
    size_t i;
    json_t *path;
    json_array_foreach (json_object_get(known, "inducingInputs"), i, path)
        if (json_is_string(path))
            json_object_set_new(names, files_base_name(json_string_value(path)), json_true());
    json_array_foreach (json_object_get(failure, "inducingInputs"), i, path)
        shares = shares || json_object_get(names, files_base_name(json_string_value(path)));
    json_decref(names);
    return shares;
}

// The baseline is matched in several passes, from the surest evidence to the least sure. An id
// includes line numbers, so an edit that moves a function changes it; the same functions therefore
// match too. But one id may stand for two defects, so matches that also share an input are made
// first.
enum pass { BY_ID_AND_INPUT, BY_FUNCTIONS_AND_INPUT, BY_ID, BY_FUNCTIONS, PASSES };

static bool matches(const json_t *failure, const json_t *known, enum pass pass) {
    bool has_place = json_object_get(known, "place");
    bool is_alike = !has_place && json_has_text(json_object_get(failure, "failureIds"),
                                                json_get_text(known, "id"));
    if (!is_alike && (pass == BY_FUNCTIONS_AND_INPUT || pass == BY_FUNCTIONS)) {
        FREED char *key = loose_key(failure);
        FREED char *known_key = loose_key(known);
        bool has_same_calls = !strcmp(key + strlen(failures_type_of(failure)),
                                      known_key + strlen(failures_type_of(known)));
        is_alike =
            (!has_place && (!strcmp(key, known_key) || was_sampled_elsewhere(failure, known))) ||
            was_filed_as_time(failure, known) ||
            was_filed_as_signal(failure, known, has_same_calls);
    }
    return is_alike && (pass >= BY_ID || shares_input(failure, known));
}

// Marks the failures that one entry of the baseline excuses in this pass. It may excuse several
// that share an input with it. If none does, it may excuse only one, so that a second defect in the
// same functions is still new.
static void match_by_frames(const json_t *known, bool *is_seen, const json_t *failures,
                            bool *is_excused, enum pass pass) {
    bool was_seen = *is_seen;
    size_t i;
    json_t *failure;
    json_array_foreach (failures, i, failure)
        if (!(pass < BY_ID ? was_seen : *is_seen) && (pass < BY_FUNCTIONS || !is_excused[i]) &&
            matches(failure, known, pass))
            *is_seen = is_excused[i] = true;
}

static void match_by_place(const json_t *baseline, bool *is_seen, size_t count,
                           const struct signature *const *defects, bool *is_excused) {
    struct known known = {0};
    LIST(size_t) indexes = {0};
    size_t i;
    json_t *entry;
    json_array_foreach (baseline, i, entry) {
        const char *place = json_string_value(json_object_get(entry, "place"));
        FREED char *problem = place ? known_add(&known, failures_type_of(entry), place, "") : NULL;
        if (problem)
            tell("the baseline's defect %s excuses nothing: %s", json_get_text(entry, "id"),
                 problem);
        else if (place)
            LIST_ADD(&indexes, i);
    }
    FREED const struct known_entry **excuses = memory_zeroed(count + 1, sizeof(void *));
    known_match(&known, defects, count, excuses);
    for (i = 0; i < count; i++)
        is_excused[i] = excuses[i];
    for (i = 0; i < indexes.count; i++)
        is_seen[indexes.items[i]] = known.entries.items[i].seen;
    free(indexes.items);
    known_free(&known);
}

void baseline_match(const json_t *baseline, bool *is_seen, const json_t *failures,
                    const struct signature *const *defects, bool *is_excused) {
    match_by_place(baseline, is_seen, json_array_size(failures), defects, is_excused);
    size_t i;
    json_t *known;
    for (enum pass pass = 0; pass < PASSES; pass++)
        json_array_foreach (baseline, i, known)
            match_by_frames(known, &is_seen[i], failures, is_excused, pass);
}
