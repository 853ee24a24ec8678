// fuzzbudget grow: finds inputs whose cost grows faster than their size.
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/period.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "commands/command.h"
#include "core/budget.h"
#include "grow/given.h"
#include "report/failures.h"
#include "run/replay_line.h"

#define DEFAULT_FOLDER "fuzzbudget-grown"
#define DEFAULT_DURATION_NS (60 * UNITS_SECOND)
#define PATTERNS_LEAST 100              // which a search must try before its silence means anything
#define OVERTIME_NS (30 * UNITS_SECOND) // for getting there
#define QUIET_PROGRESS_NS (60 * UNITS_SECOND)

static struct {
    const char *output;
    uint64_t duration_ns;
    unsigned jobs;
    string_list dictionaries;
    unsigned random_seed;
    bool stops_at_first;
    bool checks;
    struct pipeline_request request;
} own;

static const struct own_option own_options[] = {
    {"output", 'o', "FOLDER", "Write patterns and inputs there (default: " DEFAULT_FOLDER ")",
     .text = &own.output},
    {"duration", 0, "TIME", "Search for this long (default: 1m)", .duration_ns = &own.duration_ns},
    {"first", 0, NULL, "Stop at the first defect that isn't known", .is_on = &own.stops_at_first},
    OPTION_JOBS(&own.jobs),
    {"dictionary", 'x', "FILE", "Also take pieces from this AFL++ dictionary, a file or a folder",
     .list = &own.dictionaries},
    {"random-seed", 0, "N", "Try the patterns in another order (default: 0)",
     .number = &own.random_seed, .most = UINT_MAX},
    {"check", 0, NULL, "Don't search, but measure the patterns in PATH again",
     .is_on = &own.checks},
    OPTION_JSON(&own.request.json),
    OPTIONS_OF_GATE(own.request),
    {0},
};

static char *describe_progress(const struct search *search, uint64_t elapsed_ns) {
    size_t found = search->found_count;
    return memory_format("%s: %" PRIu64 " executions, %zu defect%s",
                         period_format(elapsed_ns / UNITS_SECOND * 1000).text,
                         (uint64_t)search->executions, found, plural(found));
}

static bool is_too_thin(const struct search *search) {
    return search->patterns < PATTERNS_LEAST && !search->found_count;
}

static void search_until_deadline(struct search *search) {
    uint64_t duration_ns = own.duration_ns ? own.duration_ns : DEFAULT_DURATION_NS;
    uint64_t started_ns = machine_now_ns();
    uint64_t told_ns = 0;
    search_start(search);
    for (uint64_t elapsed_ns = 0;
         !search_is_over(search) &&
         elapsed_ns < budget_add(duration_ns, is_too_thin(search) ? OVERTIME_NS : 0);) {
        poll(&(struct pollfd){interrupt_fd(), POLLIN, 0}, 1, 20);
        elapsed_ns = machine_now_ns() - started_ns;
        FREED char *label = describe_progress(search, elapsed_ns);
        progress_show(label, elapsed_ns, duration_ns);
        if (elapsed_ns - told_ns > QUIET_PROGRESS_NS && elapsed_ns < duration_ns &&
            !isatty(STDERR_FILENO)) {
            inform("%s", label);
            told_ns = elapsed_ns;
        }
    }
    search_finish(search);
    progress_clear();
}

// The folder is made only for a finding, but whether it can be is known before the search.
static bool can_write_to(const char *folder) {
    bool was_there = files_exists("%s", folder);
    FREED char *probe = memory_format("%s/time.pattern", folder);
    bool can_write = files_make_folder(folder) && files_can_create(probe);
    if (!was_there)
        rmdir(folder);
    return can_write;
}

static bool find(struct options *options, struct search *search, note_list *notes,
                 result_list *findings) {
    bool is_ready = can_write_to(search->folder);
    LIST_EACH (path, &own.dictionaries)
        is_ready = is_ready && stock_read_dictionary(&search->stock, *path);
    if (!is_ready || !given_sort_seeds(search, &options->target, &options->paths, notes, findings))
        return false;
    if (search->stock.seeds.count && !search_is_over(search))
        search_until_deadline(search);
    return true;
}

static void print_notes(FILE *out, const note_list *notes) {
    LIST_EACH (note, notes) {
        FREED char *line = memory_format("%s %s", note->path, note->text);
        FREED char *printable = quote_printable(line);
        if (!terminal_is_quiet || note->is_defect)
            fprintf(out, "%s\n%s", printable, note == notes->items + notes->count - 1 ? "\n" : "");
    }
}

static bool has_stopped_early(const struct search *search) {
    return search->has_failed || interrupt_signal();
}

static void print_summary(FILE *out, const struct search *search, const note_list *notes) {
    size_t seeds = search->stock.seeds.count;
    size_t found = search->found.count;
    if (own.checks)
        fprintf(out, "%zu pattern%s checked: %zu still bad\n", notes->count, plural(notes->count),
                found);
    else if (seeds)
        fprintf(out, "%" PRIu64 " executions of %" PRIu64 " patterns from %zu seed%s in %s%s%s\n",
                (uint64_t)search->executions, (uint64_t)search->patterns, seeds, plural(seeds),
                period_format((machine_now_ns() - search->started_ns) / UNITS_MS).text,
                has_stopped_early(search) ? ", stopped early" : "",
                found || has_stopped_early(search) || search->unconfirmed.count ||
                        search->patterns < PATTERNS_LEAST
                    ? ""
                    : ": no super-linear growth was found");
}

// The pipeline takes over the growth's finding. A growth without an input has its evidence from a
// run under a limit that we chose. That run's message would mislead, so the summary replaces it.
static void add_growth(struct pipeline *pipeline, struct growth *growth) {
    struct finding *finding = growth->finding;
    FREED char *input = files_absolute(growth->path);
    finding->growth = summary_of(growth);
    finding->found_ms = growth->found_ms;
    finding->replay = growth->input_count
                          ? replay_line_for(&growth->judge, input)
                          : replay_line_for_pattern(pipeline->target, growth->pattern_path);
    if (!growth->input_count) {
        free(finding->message);
        finding->message = memory_string(finding->growth->text);
    }
    LIST_ADD(&pipeline->results, {memory_string(growth->path), .finding = finding});
    growth->finding = NULL;
}

static bool save_json(const struct search *search, const note_list *notes,
                      const struct pipeline *pipeline) {
    json_t *result = json_header(search->target->command, &search->target->budget.settings);
    if (!own.checks) {
        json_set_amount(result, "executions", search->executions);
        json_set_amount(result, "patternsTried", search->patterns);
        json_object_set_new(result, "stoppedEarly", json_boolean(has_stopped_early(search)));
        json_set_paths(result, "unconfirmed", search->unconfirmed.items);
    }
    json_t *array = json_array();
    LIST_EACH (note, notes) {
        json_t *object =
            json_pack("{so sb so*}", "summary", json_text(note->text), "isDefect", note->is_defect,
                      "growth", note->growth ? summary_json(note->growth) : NULL);
        json_set_path(object, "path", note->path);
        json_array_append_new(array, object);
    }
    json_object_set_new(result, "defects", failures_json(&pipeline->defects));
    json_object_set_new(result, own.checks ? "patterns" : "explained", array);
    return json_save(own.request.json, result);
}

static void note_gaps(const struct search *search, struct pipeline *pipeline) {
    LIST_EACH (path, &search->unconfirmed)
        pipeline_cannot_judge(pipeline, *path,
                              "the search ended before it was confirmed; grow --check measures it");
    FREED char *too_few =
        memory_format("it tried only %" PRIu64
                      " pattern%s, and fewer than %d mean nothing; give it a longer --duration",
                      (uint64_t)search->patterns, plural(search->patterns), PATTERNS_LEAST);
    const char *reason = search->has_failed   ? "it failed, as was said above"
                         : interrupt_signal() ? "it was interrupted"
                         : search->is_called_off && !search->is_cut_short ? NULL
                         : !search->stock.seeds.count
                             ? "every seed is a finding already, so nothing was searched"
                         : search->patterns < PATTERNS_LEAST ? too_few
                                                             : NULL;
    if (reason)
        pipeline_cannot_judge(pipeline, "the search", reason);
}

static int report(struct search *search, const note_list *notes, struct pipeline *pipeline) {
    LIST_EACH (growth, &search->found)
        add_growth(pipeline, growth);
    LIST_EACH (note, notes)
        if (own.checks && !note->is_defect) {
            LIST_ADD(&pipeline->results, {.path = memory_string(note->path)});
            LIST_ADD(&pipeline->passed, note->mark);
        }
    LIST_SORT(&pipeline->results, outcome_compare_paths);
    pipeline_judge(pipeline);
    print_notes(pipeline->out, notes);
    pipeline_print_defects(pipeline);
    print_summary(pipeline->out, search, notes);
    if (!own.checks)
        note_gaps(search, pipeline);
    enum status status =
        pipeline_finish(pipeline, !own.request.json || save_json(search, notes, pipeline));
    return search->has_failed ? STATUS_FAILED : (int)status;
}

static bool check_usage(const struct settings *settings) {
    if (settings->input || settings->input_size != BUDGET_NONE)
        return fail("grow makes its own inputs, so it can't take --input or --input-size");
    return !own.checks ||
           !(own.output || own.duration_ns || own.stops_at_first || own.dictionaries.count ||
             own.random_seed) ||
           fail("--check doesn't search, so it takes none of -o, -x, --duration, --first and "
                "--random-seed");
}

static bool is_new(void *gate, const struct finding *finding) {
    return gate_is_surely_new(gate, finding);
}

static int run(struct options *options) {
    struct target *target = &options->target;
    struct pipeline pipeline = {.has_test_for_each_input = own.checks};
    struct search search = {.target = target,
                            .folder = own.output ? own.output : DEFAULT_FOLDER,
                            .jobs = batch_job_count(own.jobs),
                            .kinds = SIZES_ANY,
                            .is_last = own.stops_at_first ? is_new : NULL,
                            .context = &pipeline.gate,
                            .dice = {own.random_seed}};
    note_list notes = {0};
    search_open(&search);
    bool has_run =
        command_adopt_budget(options, options->paths.items[0]) &&
        check_usage(&target->budget.settings) && pipeline_open(&pipeline, &own.request, target) &&
        batch_prepare(target) &&
        (own.checks ? given_check_patterns(target, &options->paths, &search.found, &notes)
                    : find(options, &search, &notes, &pipeline.results));
    int status = has_run ? report(&search, &notes, &pipeline) : command_failure(options);
    LIST_EACH (note, &notes) {
        free(note->path);
        free(note->text);
        free(note->growth);
    }
    free(notes.items);
    pipeline_free(&pipeline);
    search_free(&search);
    return status;
}

const struct command command_grow = {
    "grow",
    "Find inputs whose cost grows faster than their size",
    "SEED... -- COMMAND...\n--check PATTERN... -- COMMAND...",
    "Repeats and nests pieces of ordinary files, and reports time, bytes and output that grow "
    "super-linearly, and a stack that grows at all. Given a finding, it says whether that is such "
    "a "
    "repetition.\v"
    "Example:\n  fuzzbudget grow -o grown notes.md -- ./markdown @@\n"
    "  fuzzbudget grow --check grown -- ./markdown @@\n\n"
    "Exits 1 if there is such growth, a crash or a hang, and its defect isn't known.",
    SHAPE_PATHS_AND_COMMAND,
    own_options,
    run,
};
