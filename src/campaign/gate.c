// The gate for CI.
#include "campaign/gate.h"

#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "campaign/baseline.h"
#include "campaign/failures.h"
#include "campaign/failures_text.h"
#include "report/junit.h"

static bool prepare_output(const char **path) {
    if (!files_can_create(*path))
        return false;
    FREED char *absolute = *path && !files_is_stdout(*path) ? files_absolute(*path) : NULL;
    *path = absolute ? memory_intern(absolute) : *path;
    return true;
}

static bool spares(const char *output, const char *input) {
    return !output || !input || !files_are_same(output, input) ||
           fail("--junit would overwrite %s; name another file", input);
}

bool gate_open(struct gate *gate, const struct gate_request *request) {
    const char *written = request->write_known;
    gate->request = *request;
    return (!request->known || known_read(&gate->known, request->known)) &&
           (!request->baseline || (gate->baseline = failures_read(request->baseline))) &&
           (!written || files_is_stdout(written) || !files_size(written, &(uint64_t){0}) ||
            known_read(&gate->written, written)) &&
           spares(request->junit, request->known) && spares(request->junit, request->baseline) &&
           spares(request->junit, written) && prepare_output(&gate->request.write_known) &&
           prepare_output(&gate->request.junit);
}

static bool has_excuses(const struct gate *gate) {
    return gate->request.known || gate->baseline;
}

static char *title_of(const char *type, const char *place, const char *comment) {
    FREED char *title = memory_format("%s%s%s%s%s", type, *place ? " " : "", place,
                                      *comment ? "  # " : "", comment);
    return quote_printable(title);
}

static char *title_of_failure(const json_t *failure) {
    const json_t *frame =
        json_array_get(json_object_get(json_object_get(failure, "failure"), "trace"), 0);
    FREED char *place = json_object_get(failure, "place") || !frame
                            ? memory_string(json_get_text(failure, "place"))
                            : failures_text_of_frame(frame);
    return title_of(failures_type_of(failure), place, "");
}

static bool is_named_in(const struct known *known, const struct signature *defect) {
    LIST_EACH (entry, &known->entries)
        if (defect && !strcasecmp(entry->type, defect->type) && place_match(&entry->place, defect))
            return true;
    return false;
}

bool gate_is_surely_new(const struct gate *gate, const struct signature *defect) {
    size_t i;
    json_t *failure;
    json_array_foreach (gate->baseline, i, failure)
        if (!strcmp(failures_type_of(failure), defect->type))
            return false;
    return !is_named_in(&gate->known, defect);
}

bool gate_can_judge(const struct gate *gate, const struct ledger *ledger) {
    bool needs_places = gate->request.known || gate->request.write_known ||
                        json_object_get(json_array_get(gate->baseline, 0), "place");
    LIST_EACH (row, &ledger->rows)
        if (needs_places && row->id && !row->signature)
            return fail("shards of release 0.1.0 don't tell where a defect is, so it can't be "
                        "compared with known ones; run them again");
    return true;
}

void gate_judge(struct gate *gate, const struct ledger *ledger, json_t *failures) {
    size_t count = json_array_size(failures);
    size_t i;
    json_t *failure;
    gate->failures = failures;
    json_array_foreach (failures, i, failure)
        LIST_ADD(&gate->defects, ledger_defect(ledger, json_get_text(failure, "id")));
    FREED const struct known_entry **excuses = memory_zeroed(count + 1, sizeof(void *));
    FREED bool *is_in_baseline = memory_zeroed(count + 1, sizeof(bool));
    FREED bool *is_seen = memory_zeroed(json_array_size(gate->baseline) + 1, sizeof(bool));
    known_match(&gate->known, gate->defects.items, count, excuses);
    baseline_match(gate->baseline, is_seen, failures, gate->defects.items, is_in_baseline);
    json_array_foreach (failures, i, failure) {
        bool is_new = !excuses[i] && !is_in_baseline[i];
        gate->new_count += is_new;
        if (has_excuses(gate))
            json_object_set_new(failure, "new", json_boolean(is_new));
        if (excuses[i])
            json_object_set_new(failure, "comment", json_text(excuses[i]->comment));
        if (excuses[i] && excuses[i]->has_changed)
            json_object_set_new(failure, "byNames", json_true());
        if (is_new && is_named_in(&gate->known, gate->defects.items[i]))
            json_object_set_new(
                failure, "hint",
                json_string("a line of the known defects fits this too, but each line excuses only "
                            "one; either of the two may be the new one"));
    }
    LIST_EACH (entry, &gate->known.entries)
        if (!entry->seen)
            LIST_ADD(&gate->unseen, title_of(entry->type, entry->text, entry->comment));
    json_array_foreach (gate->baseline, i, failure)
        if (!is_seen[i])
            LIST_ADD(&gate->unseen, title_of_failure(failure));
}

FILE *gate_stream(const struct gate *gate) {
    return files_is_stdout(gate->request.junit) || files_is_stdout(gate->request.write_known)
               ? stderr
               : stdout;
}

void gate_print_defects(FILE *out, const struct gate *gate) {
    size_t count = json_array_size(gate->failures);
    size_t unseen = gate->unseen.count;
    failures_text_print(out, gate->failures);
    if (unseen && gate->has_read_nothing)
        fprintf(out, "%zu known defect%s could not show, as the command never read its input:\n",
                unseen, plural(unseen));
    else if (unseen)
        fprintf(out, "Good news: %zu known defect%s did not show with these inputs:\n", unseen,
                plural(unseen));
    LIST_EACH (title, &gate->unseen)
        fprintf(out, "    %s\n", *title);
    if (has_excuses(gate))
        fprintf(out, "%zu defect%s: %zu new, %zu known\n", count, plural(count), gate->new_count,
                count - gate->new_count);
    else if (count)
        fprintf(out, "%zu defect%s\n", count, plural(count));
}

static size_t count_changed(const struct known *known) {
    size_t changed = 0;
    LIST_EACH (entry, &known->entries)
        changed += entry->has_changed;
    return changed;
}

void gate_print_baseline(FILE *out, const struct gate *gate) {
    if (gate->baseline)
        fprintf(out, "%zu not in the baseline\n", gate->new_count);
    size_t changed = count_changed(&gate->known);
    if (changed && !gate->request.write_known) {
        fflush(out);
        inform("the code of %zu known defect%s has changed, so only the functions' names were "
               "compared; --write-known brings %s up to date",
               changed, plural(changed), gate->request.known);
    }
}

// The last test stands for all inputs that passed, so that there is always one.
bool gate_save_junit(const struct gate *gate, const struct ledger *ledger) {
    struct files_output output;
    if (!gate->request.junit || !files_create(&output, gate->request.junit))
        return !gate->request.junit;
    const char *program =
        json_get_text(json_object_get(ledger->header, "configuration"), "testClassName");
    LIST(const json_t *) defects = {0};
    for (size_t i = 0; i < json_array_size(gate->failures); i++)
        LIST_ADD(&defects, json_array_get(gate->failures, i));
    junit_begin(output.file, program, defects.count + 1, defects.items, defects.count);
    LIST_EACH (defect, &defects) {
        FREED char *title = title_of_failure(*defect);
        FREED char *name = memory_format("defect %s: %s", json_get_text(*defect, "id"), title);
        FREED char *report = failures_text_of_details(*defect);
        junit_write_case(output.file, program,
                         &(struct junit_case){name, json_get_amount(*defect, "timeNs"), *defect,
                                              failures_type_of(*defect),
                                              json_get_text(*defect, "firstMessage"), report});
    }
    junit_write_case(output.file, program, &(struct junit_case){.name = "the other inputs"});
    junit_end(output.file);
    free(defects.items);
    return files_commit(&output);
}

bool gate_write_known(struct gate *gate) {
    const char *path = gate->request.write_known;
    if (!path)
        return true;
    struct files_output output;
    if (!files_create(&output, path))
        return false;
    size_t added =
        known_write(output.file, &gate->written, gate->defects.items, gate->defects.count);
    if (!files_commit(&output))
        return false;
    size_t renewed = count_changed(&gate->written);
    inform("%zu defect%s added to %s", added, plural(added), path);
    if (renewed)
        tell("%zu line%s of %s had matched by names only, and got new pins; check that each still "
             "means the same defect",
             renewed, plural(renewed), path);
    return true;
}

void gate_free(struct gate *gate) {
    known_free(&gate->known);
    known_free(&gate->written);
    json_decref(gate->baseline);
    free(gate->defects.items);
    strings_free(&gate->unseen);
}
