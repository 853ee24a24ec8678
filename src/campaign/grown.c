// Growths as defects.
#include "campaign/grown.h"

#include <string.h>

#include "base/files.h"
#include "base/quote.h"
#include "campaign/failures.h"
#include "campaign/failures_text.h"
#include "grow/summary.h"
#include "report/junit.h"
#include "report/outcome_text.h"
#include "run/corpus.h"
#include "run/replay_line.h"

// The line says how the target was guarded, because a static or 32-bit one is refused otherwise.
static char *line_to_check(const struct growth *growth, const struct target *target) {
    FREED char *path = quote_shell(growth->pattern_path);
    FREED char *command = quote_command(target->command);
    FREED char *library = target->library ? quote_shell(target->library) : NULL;
    return memory_format("fuzzbudget grow --check%s%s%s %s -- %s",
                         target->is_traced ? " --trace" : "", library ? " --library " : "",
                         library ? library : "", path, command);
}

// Adds the growth and its replay line to a failure. A growth without an input has its evidence from
// a run under a limit that we chose. That run's message would mislead, so the summary replaces it.
static void describe(json_t *failure, const struct growth *growth, const struct target *target) {
    json_t *described = summary_json(growth);
    FREED char *input = files_absolute(growth->path);
    FREED char *replay = growth->input_count ? replay_line_for(&growth->judge, input)
                                             : line_to_check(growth, target);
    json_object_set_new(failure, "replay", json_text(replay));
    json_set_amount(failure, "firstTime", growth->found_ms);
    if (!growth->input_count)
        json_object_set(failure, "firstMessage", json_object_get(described, "summary"));
    json_object_set_new(failure, "growth", described);
}

void grown_judge(struct grown *grown, const growth_list *growths, const struct target *target,
                 struct gate *gate) {
    result_list results = {0};
    LIST_EACH (growth, growths)
        LIST_ADD(&results, {growth->path, growth->outcome});
    grown->ledger =
        (struct ledger){.header = json_header(target->command, &target->budget.settings)};
    json_object_set_new(
        grown->ledger.header, "configuration",
        json_pack("{so}", "testClassName", json_text(files_base_name(target->command[0]))));
    ledger_add_results(&grown->ledger, &results, target, LEDGER_FINDINGS);
    free(results.items);
    LIST_EACH (growth, growths)
        if (growth->has_stand_in) {
            struct ledger_row *row = &grown->ledger.rows.items[growth - growths->items];
            free(row->message);
            row->message = finding_headline(&growth->outcome, &growth->judge.budget.settings);
        }
    json_t *failures = failures_from(&grown->ledger);
    grown->failures = json_array();
    size_t i;
    json_t *failure;
    LIST_EACH (growth, growths)
        json_array_foreach (failures, i, failure) {
            FREED char *path = json_get_path(failure, "smallestInput");
            if (!strcmp(growth->path, path) && !json_object_get(failure, "growth")) {
                describe(failure, growth, target);
                json_array_append(grown->failures, failure);
            }
        }
    json_decref(failures);
    gate_judge(gate, &grown->ledger, grown->failures);
}

static const json_t *defect_of(const struct grown *grown, const json_t *note) {
    size_t i;
    json_t *failure;
    json_array_foreach (grown->failures, i, failure)
        if (json_has_text(json_object_get(failure, "inducingInputs"), json_get_text(note, "path")))
            return failure;
    return NULL;
}

bool grown_save_junit(const struct grown *grown, const json_t *notes, const char *path) {
    struct files_output output;
    if (!path || !files_create(&output, path))
        return !path;
    const char *program =
        json_get_text(json_object_get(grown->ledger.header, "configuration"), "testClassName");
    size_t count = json_array_size(notes);
    FREED const json_t **defects = memory_zeroed(count + 1, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        defects[i] = defect_of(grown, json_array_get(notes, i));
    junit_begin(output.file, program, count, defects, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *note = json_array_get(notes, i);
        FREED char *report = failures_text_of_details(defects[i]);
        junit_write_case(output.file, program,
                         &(struct junit_case){
                             json_get_text(note, "path"), 0, defects[i],
                             failures_type_of(defects[i]),
                             json_get_text(json_object_get(note, "growth"), "summary"), report});
    }
    junit_end(output.file);
    return files_commit(&output);
}

void grown_free(struct grown *grown) {
    json_decref(grown->failures);
    ledger_free(&grown->ledger);
}

void grown_attach_saved(json_t *failures) {
    size_t i;
    json_t *failure;
    json_array_foreach (failures, i, failure) {
        string_list inputs = json_get_paths(failure, "inducingInputs");
        LIST_EACH (input, &inputs) {
            FREED char *path = corpus_sibling(*input, CORPUS_INPUT_ENDING, CORPUS_GROWTH_ENDING);
            if (path && !json_object_get(failure, "growth"))
                json_object_set_new(failure, "growth", json_read_own(path, JSON_SCHEMA_VERSION));
        }
        strings_free(&inputs);
    }
}
