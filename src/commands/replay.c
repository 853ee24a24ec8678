// fuzzbudget replay: many inputs, as a regression test.
#include <string.h>

#include "base/files.h"
#include "base/terminal.h"
#include "campaign/failures.h"
#include "commands/command.h"
#include "report/results.h"
#include "run/corpus.h"

static struct {
    unsigned jobs;
    bool twice;
    const char *json;
    struct gate_request gate;
} own;

static const struct own_option own_options[] = {
    OPTION_JOBS(&own.jobs),
    {"twice", 0, NULL, "Also check that two runs give the same status and stdout",
     .is_on = &own.twice},
    OPTION_JSON(&own.json),
    OPTIONS_OF_GATE(own.gate),
    {0},
};

// For each result, its defect or NULL. `ids` has those of the first results.
static const json_t **defects_of(const result_list *results, const char *const *ids,
                                 const json_t *failures) {
    const json_t **defects = memory_zeroed(results->count + 1, sizeof(void *));
    size_t i;
    json_t *failure;
    for (size_t row = 0; ids && ids[row]; row++)
        json_array_foreach (failures, i, failure)
            if (!strcmp(ids[row], json_get_text(failure, "id")))
                defects[row] = failure;
    return defects;
}

// The results come findings first.
static int conclude(const struct target *target, const result_list *results, struct gate *gate) {
    const struct settings *settings = &target->budget.settings;
    struct ledger ledger = {0};
    ledger_add_results(&ledger, results, target, LEDGER_FINDINGS);
    LIST(const char *) ids = {0};
    LIST_EACH (row, &ledger.rows)
        LIST_ADD(&ids, row->id);
    json_t *failures = failures_from(&ledger);
    gate->has_read_nothing = !batch_has_read_any(results);
    gate_judge(gate, &ledger, failures);
    FILE *out = command_results_stream(own.json) == stdout ? gate_stream(gate) : stderr;
    results_print_table(out, results, settings);
    gate_print_defects(out, gate);
    results_print_summary(out, results);
    gate_print_baseline(out, gate);
    fflush(out);
    FREED const json_t **defects = defects_of(results, ids.items, failures);
    bool is_saved =
        (!own.json || results_save_json(own.json, results, defects, target->command, settings)) &&
        (!own.gate.junit ||
         results_save_junit(own.gate.junit, results, defects, target->command, settings)) &&
        gate_write_known(gate);
    free(ids.items);
    json_decref(failures);
    ledger_free(&ledger);
    return !is_saved ? STATUS_FAILED : gate->new_count ? STATUS_FOUND : STATUS_CLEAN;
}

static int run(struct options *options) {
    result_list results = {0};
    struct gate gate = {0};
    struct batch batch = {.target = &options->target, .jobs = own.jobs, .twice = own.twice};
    if (own.gate.is_quiet)
        terminal_be_quiet();
    bool has_run = gate_open(&gate, &own.gate) && files_can_create(own.json) &&
                   command_adopt_budget(options, options->paths.items[0]) &&
                   corpus_add_all(&results, &options->paths) && batch_prepare(batch.target) &&
                   batch_run(&batch, &results);
    LIST_SORT(&results, outcome_compare_worst_first);
    int status = has_run ? conclude(batch.target, &results, &gate) : command_failure(options);
    gate_free(&gate);
    outcome_free_results(&results);
    return status;
}

const struct command command_replay = {
    "replay",
    "Run many inputs, as a regression test",
    "PATH... -- COMMAND...",
    "Runs COMMAND on each input, and lists them worst first. A PATH is a file, a folder or an "
    "AFL++ "
    "output folder. @@ in COMMAND stands for the input; without it the input is standard input.\v"
    "Example:\n  fuzzbudget replay --junit results.xml corpus/ -- ./parser @@\n\n"
    "Exits 1 if an input breaks the budget, crashes or hangs, and its defect isn't known. A "
    "non-zero exit is no finding.",
    SHAPE_PATHS_AND_COMMAND,
    own_options,
    run,
};
