// fuzzbudget replay: many inputs, as a regression test.
#include "basics/files.h"
#include "commands/command.h"
#include "reports/results.h"
#include "targets/corpus.h"

enum { OPTION_TWICE = OPTION_OWN, OPTION_JUNIT };

static const struct argp_option own_options[] = {
    OPTION_JOBS_ENTRY,
    {"twice", OPTION_TWICE, NULL, 0, "Also check that two runs give the same status and stdout", 0},
    OPTION_JSON_ENTRY,
    {"junit", OPTION_JUNIT, "FILE", 0, "Also write the result as JUnit XML", 0},
    {0},
};

static bool replay(struct options *options, result_list *results) {
    const char *junit = OWN(options, OPTION_JUNIT);
    const struct settings *settings = &options->target.budget.settings;
    if (!files_can_create(options->json) || !files_can_create(junit) ||
        !command_adopt_budget(options, options->paths.items[0]) ||
        !corpus_add_all(results, &options->paths) ||
        !command_run_batch(options, OWN(options, OPTION_TWICE), results))
        return false;
    LIST_SORT(results, outcome_compare_worst_first);
    results_print(command_results_stream(options->json), results, settings);
    return (!options->json ||
            results_save_json(options->json, results, options->target.command, settings)) &&
           (!junit || results_save_junit(junit, results, options->target.command, settings));
}

static int run(struct options *options) {
    result_list results = {0};
    int status = !replay(options, &results)         ? command_failure(options)
                 : outcome_count_findings(&results) ? STATUS_FOUND
                                                    : STATUS_CLEAN;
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
    "Exits 1 if an input breaks the budget, crashes or hangs. A non-zero exit is no finding.",
    SHAPE_PATHS_AND_COMMAND,
    own_options,
    run,
};
