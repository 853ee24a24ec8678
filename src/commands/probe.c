// fuzzbudget probe: which bytes of a file decide how much is allocated.
#include "base/files.h"
#include "campaign/prober.h"
#include "commands/command.h"
#include "run/corpus.h"

#define EXECUTIONS_MIN 200

static struct {
    const char *output;
    unsigned executions;
    const char *json;
} own = {.executions = PROBER_EXECUTIONS_DEFAULT};

static const struct own_option own_options[] = {
    {"output", 'o', "FOLDER", "Push the fields, and write the inputs that break the budget there",
     .text = &own.output},
    {"executions", 0, "N", "Run the target at most N times for each file (default: 2000)",
     .number = &own.executions, .least = EXECUTIONS_MIN, .most = 1000000},
    OPTION_JSON(&own.json),
    {0},
};

static int run(struct options *options) {
    static struct probe probe;
    probe = (struct probe){.target = &options->target,
                           .output = own.output,
                           .out = command_results_stream(own.json),
                           .executions_max = own.executions};
    result_list files = {0};
    if (!files_can_create(own.json) || !corpus_add_all(&files, &options->paths) ||
        !batch_prepare(&options->target) || (own.output && !files_make_folder(own.output)))
        return command_failure(options);
    json_t *results = json_array();
    for (size_t i = 0; i < files.count && !probe.has_failed; i++)
        prober_run(&probe, files.items[i].path, results);
    outcome_free_results(&files);
    json_t *all = json_header(options->target.command, &options->target.budget.settings);
    json_object_set_new(all, "files", results);
    bool is_done = !probe.has_failed && (!own.json || json_save(own.json, json_incref(all)));
    json_decref(all);
    return !is_done ? command_failure(options) : probe.has_found ? STATUS_FOUND : STATUS_CLEAN;
}

const struct command command_probe = {
    "probe",
    "Name the bytes of a file that decide how much is allocated",
    "FILE... -- COMMAND...",
    "Changes the bytes of each FILE and watches the requests at each call site. It knows no file "
    "format, and needs no instrumentation.\v"
    "Example:\n  fuzzbudget probe -o found good.png -- pngtopnm @@\n\n"
    "Exits 1 if a FILE is a finding, or if it has written an input that is.",
    SHAPE_PATHS_AND_COMMAND,
    own_options,
    run,
};
