// fuzzbudget replay: many inputs, as a regression test.
#include "commands/command.h"
#include "grow/saved.h"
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

static bool gather(const string_list *paths, result_list *inputs, growth_list *patterns) {
    result_list files = {0};
    bool is_read = true;
    LIST_EACH (path, paths)
        is_read = is_read && corpus_add_apart(inputs, &files, *path);
    return saved_read(&files, patterns) && is_read;
}

// The results of the patterns follow those of the inputs.
static int report(struct pipeline *pipeline, size_t input_count) {
    const struct settings *settings = &pipeline->target->budget.settings;
    result_list inputs = {pipeline->results.items, input_count};
    result_list patterns = {inputs.items + input_count, pipeline->results.count - input_count};
    LIST_SORT(&inputs, outcome_compare_worst_first);
    pipeline_judge(pipeline);
    results_print_table(pipeline->out, &inputs, settings);
    results_print_patterns(pipeline->out, &patterns);
    pipeline_print_defects(pipeline);
    if (inputs.count)
        results_print_summary(pipeline->out, &inputs);
    if (patterns.count)
        results_print_pattern_summary(pipeline->out, &patterns);
    return pipeline_finish(pipeline, !own.request.json ||
                                         results_save_json(own.request.json, &inputs, &patterns,
                                                           pipeline->target->command, settings,
                                                           pipeline->gate.is_on));
}

static int run(struct options *options) {
    struct target *target = &options->target;
    struct pipeline pipeline = {.has_test_for_each_input = true};
    result_list *results = &pipeline.results;
    growth_list patterns = {0};
    bool has_run = pipeline_open(&pipeline, &own.request, target) &&
                   command_adopt_budget(options, options->paths.items[0]) &&
                   gather(&options->paths, results, &patterns) && batch_prepare(target) &&
                   batch_run(&(struct batch){target, own.jobs, .twice = own.twice}, results) &&
                   (!patterns.count || saved_check(target, batch_job_count(own.jobs),
                                                   &pipeline.gate, &patterns, results));
    int status =
        has_run ? report(&pipeline, results->count - patterns.count) : command_failure(options);
    saved_free(&patterns);
    pipeline_free(&pipeline);
    return status;
}

const struct command command_replay = {
    "replay",
    "Run many inputs, as a regression test",
    "PATH... -- COMMAND...",
    "Runs COMMAND on each input, and lists them worst first. A PATH is a file, a folder or an "
    "AFL++ output folder. A .pattern file is checked as grow --check does it. @@ in COMMAND stands "
    "for the input; without it the input is standard input.\v"
    "Example:\n  fuzzbudget replay --junit results.xml corpus/ -- ./parser @@\n\n"
    "Exits 1 if an input breaks the budget, crashes or hangs, and its defect isn't known. A "
    "non-zero exit is no finding.",
    SHAPE_PATHS_AND_COMMAND,
    own_options,
    run,
};
