// fuzzbudget replay: many inputs, as a regression test.
#include "commands/command.h"
#include "report/results.h"
#include "run/corpus.h"

static struct {
    unsigned jobs;
    bool twice;
    struct pipeline_request request;
} own;

static const struct own_option own_options[] = {
    OPTION_JOBS(&own.jobs),
    {"twice", 0, NULL, "Also check that two runs give the same status and stdout",
     .is_on = &own.twice},
    OPTION_JSON(&own.request.json),
    OPTIONS_OF_GATE(own.request),
    {0},
};

static int run(struct options *options) {
    struct target *target = &options->target;
    const struct settings *settings = &target->budget.settings;
    struct pipeline pipeline = {.has_test_for_each_input = true};
    result_list *results = &pipeline.results;
    bool has_run = pipeline_open(&pipeline, &own.request, target) &&
                   command_adopt_budget(options, options->paths.items[0]) &&
                   corpus_add_all(results, &options->paths) && batch_prepare(target) &&
                   batch_run(&(struct batch){target, own.jobs, .twice = own.twice}, results);
    int status = command_failure(options);
    if (has_run) {
        LIST_SORT(results, outcome_compare_worst_first);
        pipeline_judge(&pipeline);
        results_print_table(pipeline.out, results, settings);
        pipeline_print_defects(&pipeline);
        results_print_summary(pipeline.out, results);
        status = pipeline_finish(&pipeline,
                                 !own.request.json ||
                                     results_save_json(own.request.json, results, target->command,
                                                       settings, pipeline.gate.is_on));
    }
    pipeline_free(&pipeline);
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
