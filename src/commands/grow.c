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
#include "campaign/folder.h"
#include "commands/command.h"
#include "core/budget.h"
#include "grow/given.h"
#include "grow/notation.h"
#include "grow/saved.h"
#include "report/failures.h"
#include "report/page.h"
#include "report/results.h"
#include "run/corpus.h"

#define DEFAULT_FOLDER "fuzzbudget-grown"
#define DEFAULT_DURATION_NS (60 * UNITS_SECOND)
#define OVERTIME_NS (30 * UNITS_SECOND) // for trying enough patterns
#define GRACE_NS (15 * UNITS_SECOND)    // for what is being confirmed when the time is up
#define QUIET_PROGRESS_NS (60 * UNITS_SECOND)

static struct {
    const char *output;
    uint64_t duration_ns;
    unsigned jobs;
    string_list dictionaries;
    unsigned random_seed;
    bool stops_at_first;
    bool checks;
    const char *expand;
    struct pipeline_request request;
} own;

static const struct own_option own_options[] = {
    {"output", 'o', "FOLDER",
     "Write patterns, inputs and a page there (default: " DEFAULT_FOLDER ")", .text = &own.output},
    {"duration", 0, "TIME", "Search for this long (default: 1m)", .duration_ns = &own.duration_ns},
    {"first", 0, NULL, "Stop at the first defect that isn't known", .is_on = &own.stops_at_first},
    OPTION_JOBS(&own.jobs),
    {"dictionary", 'x', "FILE", "Also take pieces from this AFL++ dictionary, a file or a folder",
     .list = &own.dictionaries},
    {"random-seed", 0, "N", "Try the patterns in another order (default: 0)",
     .number = &own.random_seed, .most = UINT_MAX},
    {"check", 0, NULL, "Don't search, but measure the patterns in PATH again",
     .is_on = &own.checks},
    {"expand", 0, "N", "Only write the input of the pattern in PATH, for n = N, to standard output",
     .text = &own.expand},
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

// Once a defect has failed the run, it doesn't matter how much was tried.
static bool is_too_thin(const struct search *search) {
    return search->patterns < SEARCH_PATTERNS_LEAST &&
           (!search->found_count || own.request.known || own.request.baseline);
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
    search_finish(search, machine_now_ns() + GRACE_NS);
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

// Why the search's silence means nothing, as a new string; or NULL.
static char *find_gap(const struct search *search) {
    if (has_stopped_early(search))
        return memory_string(search->has_failed ? "it failed, as was said above"
                                                : "it was interrupted");
    if (search->is_called_off && !search->is_cut_short)
        return NULL;
    if (!search->stock.seeds.count)
        return memory_string("every seed is a finding already, so nothing was searched");
    return is_too_thin(search)
               ? memory_format("it tried only %" PRIu64 " pattern%s, and fewer than %d mean "
                               "nothing; give it a longer --duration",
                               (uint64_t)search->patterns, plural(search->patterns),
                               SEARCH_PATTERNS_LEAST)
               : NULL;
}

static void print_summary(FILE *out, const struct search *search, bool is_clean) {
    size_t seeds = search->stock.seeds.count;
    if (seeds)
        fprintf(out, "%" PRIu64 " executions of %" PRIu64 " patterns from %zu seed%s in %s%s%s\n",
                (uint64_t)search->executions, (uint64_t)search->patterns, seeds, plural(seeds),
                period_format((machine_now_ns() - search->started_ns) / UNITS_MS).text,
                has_stopped_early(search) ? ", stopped early" : "",
                is_clean ? ": no super-linear growth was found" : "");
}

// It takes over `result`.
static bool save_json(json_t *result, const struct pipeline *pipeline) {
    json_t *whole = json_header(pipeline->target->command, &pipeline->target->budget.settings);
    json_object_update_new(whole, result);
    json_object_set_new(whole, "defects", failures_json(&pipeline->defects));
    return json_save(own.request.json, whole);
}

static json_t *search_json(const struct search *search, const note_list *notes) {
    json_t *result = json_pack("{sb}", "stoppedEarly", has_stopped_early(search));
    json_set_amount(result, "executions", search->executions);
    json_set_amount(result, "patternsTried", search->patterns);
    string_list unconfirmed = {0};
    LIST_EACH (pattern, &search->unconfirmed)
        LIST_ADD(&unconfirmed, pattern->path);
    json_set_paths(result, "unconfirmed", unconfirmed.items);
    free(unconfirmed.items);
    json_t *array = json_array();
    LIST_EACH (note, notes) {
        json_t *object =
            json_pack("{so sb so*}", "summary", json_text(note->text), "isDefect", note->is_defect,
                      "growth", note->growth ? summary_json(note->growth) : NULL);
        json_set_path(object, "path", note->path);
        json_array_append_new(array, object);
    }
    json_object_set_new(result, "explained", array);
    return result;
}

// A search that has nothing to show makes no folder, but it doesn't leave an earlier page standing.
static bool save_page(const struct search *search, const struct pipeline *pipeline) {
    FREED char *path = memory_format("%s/" CORPUS_PAGE_NAME, search->folder);
    if (files_exists("%s", path) && !corpus_is_page(path)) {
        tell("%s isn't a page of ours, so it is left as it is", path);
        return true;
    }
    if (!pipeline->defects.count && !search->unconfirmed.count && !files_exists("%s", path))
        return true;
    if (!files_make_folder(search->folder) ||
        !folder_has_no_way_out(search->folder, CORPUS_PAGE_NAME) ||
        !page_save_defects(path, pipeline->target, &pipeline->defects, &pipeline->results))
        return false;
    inform("the report is %s", path);
    return true;
}

static int report_search(struct search *search, const note_list *notes, struct pipeline *pipeline) {
    LIST_EACH (growth, &search->found)
        LIST_ADD(&pipeline->results, saved_result_of(growth, search->target));
    LIST_SORT(&pipeline->results, outcome_compare_paths);
    pipeline_judge(pipeline);
    print_notes(pipeline->out, notes);
    pipeline_print_defects(pipeline);
    FREED char *gap = find_gap(search);
    print_summary(pipeline->out, search,
                  !gap && !search->found.count && !search->unconfirmed.count);
    LIST_EACH (pattern, &search->unconfirmed)
        pipeline_cannot_judge(pipeline, pattern->path, pattern->outcome.unjudged);
    if (gap && (search->stock.seeds.count || !pipeline->gate.new_count))
        pipeline_cannot_judge(pipeline, "the search", gap);
    bool is_saved = (!own.request.json || save_json(search_json(search, notes), pipeline)) &&
                    save_page(search, pipeline);
    enum status status = pipeline_finish(pipeline, is_saved);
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

static int run_search(struct options *options, struct pipeline *pipeline) {
    struct search search = {.target = &options->target,
                            .folder = own.output ? own.output : DEFAULT_FOLDER,
                            .jobs = batch_job_count(own.jobs),
                            .kinds = SIZES_ANY,
                            .is_last = own.stops_at_first ? is_new : NULL,
                            .context = &pipeline->gate,
                            .dice = {own.random_seed}};
    note_list notes = {0};
    search_open(&search);
    int status = find(options, &search, &notes, &pipeline->results)
                     ? report_search(&search, &notes, pipeline)
                     : command_failure(options);
    LIST_EACH (note, &notes) {
        free(note->path);
        free(note->text);
        free(note->growth);
    }
    free(notes.items);
    search_free(&search);
    return status;
}

// A file is a pattern whatever its name. In a folder, other files may lie beside the patterns.
static bool gather_patterns(const string_list *paths, growth_list *patterns) {
    result_list files = {0};
    result_list others = {0};
    bool is_read = true;
    LIST_EACH (path, paths) {
        size_t before = files.count;
        is_read =
            is_read &&
            corpus_add_apart(files_is_folder("%s", *path) ? &others : &files, &files, *path) &&
            (files.count > before || fail("%s holds no file named *" CORPUS_PATTERN_ENDING, *path));
    }
    outcome_free_results(&others);
    return saved_read(&files, patterns) && is_read;
}

static int run_check(struct options *options, struct pipeline *pipeline) {
    growth_list patterns = {0};
    const result_list *results = &pipeline->results;
    bool has_run = gather_patterns(&options->paths, &patterns) &&
                   saved_check(&options->target, batch_job_count(own.jobs), &pipeline->gate,
                               &patterns, &pipeline->results);
    saved_free(&patterns);
    if (!has_run)
        return command_failure(options);
    pipeline_judge(pipeline);
    results_print_patterns(pipeline->out, results);
    pipeline_print_defects(pipeline);
    results_print_pattern_summary(pipeline->out, results);
    return pipeline_finish(
        pipeline,
        !own.request.json ||
            save_json(json_pack("{so}", "patterns", results_json_of_patterns(results)), pipeline));
}

static bool expand(const struct options *options) {
    unsigned count;
    struct pattern pattern = {0};
    if (options->paths.count != 1 || options->target.command || own.checks || own.output)
        return fail("--expand takes one pattern and no command, and writes to standard output");
    if (!command_parse_number("--expand", own.expand, 0, UINT_MAX, &count) ||
        !notation_read(&pattern, options->paths.items[0]))
        return false;
    uint64_t most = pattern_count_max(&pattern, PATTERN_INPUT_MAX);
    size_t size;
    FREED char *data = count <= most ? pattern_render(&pattern, count, &size) : NULL;
    pattern_free(&pattern);
    return data ? files_write("-", data, size)
                : fail("%s: n can't pass %" PRIu64
                       ", because a field would overflow or the input pass %s",
                       options->paths.items[0], most, units_size_exact(PATTERN_INPUT_MAX).text);
}

static int run(struct options *options) {
    if (own.expand)
        return expand(options) ? STATUS_CLEAN : STATUS_FAILED;
    struct target *target = &options->target;
    struct pipeline pipeline = {.has_test_for_each_input = own.checks};
    bool is_ready = (target->command || fail("no command to run; give it after --")) &&
                    command_adopt_budget(options, options->paths.items[0]) &&
                    check_usage(&target->budget.settings) &&
                    pipeline_open(&pipeline, &own.request, target) && batch_prepare(target);
    int status = !is_ready    ? command_failure(options)
                 : own.checks ? run_check(options, &pipeline)
                              : run_search(options, &pipeline);
    pipeline_free(&pipeline);
    return status;
}

const struct command command_grow = {
    "grow",
    "Find inputs whose cost grows faster than their size",
    "SEED... -- COMMAND...\n--check PATTERN... -- COMMAND...\n--expand N PATTERN",
    "Repeats and nests pieces of ordinary files, and reports time, bytes and output that grow "
    "super-linearly, and a stack that grows at all. Given findings, it says of each defect whether "
    "it is endless, super-linear or only costly.\v"
    "Example:\n  fuzzbudget grow -o grown notes.md -- ./markdown @@\n"
    "  fuzzbudget grow --check grown -- ./markdown @@\n\n"
    "Exits 1 if there is such growth, a crash or a hang, and its defect isn't known.",
    SHAPE_PATHS_MAYBE_COMMAND,
    own_options,
    run,
};
