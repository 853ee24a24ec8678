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
#include "campaign/grown.h"
#include "commands/command.h"
#include "core/budget.h"
#include "grow/given.h"

#define DEFAULT_FOLDER "fuzzbudget-grown"
#define DEFAULT_DURATION_NS (60 * UNITS_SECOND)
#define QUIET_PROGRESS_NS (60 * UNITS_SECOND)

static struct {
    const char *output;
    const char *json;
    uint64_t duration_ns;
    unsigned jobs;
    string_list dictionaries;
    unsigned random_seed;
    bool stops_at_first;
    bool checks;
    struct gate_request gate;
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
    OPTION_JSON(&own.json),
    OPTIONS_OF_GATE(own.gate),
    {0},
};

static char *describe_progress(const struct search *search, uint64_t elapsed_ns) {
    size_t found = search->found_count;
    return memory_format("%s: %" PRIu64 " executions, %zu defect%s",
                         period_format(elapsed_ns / UNITS_SECOND * 1000).text,
                         (uint64_t)search->executions, found, plural(found));
}

static void search_until_deadline(struct search *search) {
    uint64_t duration_ns = own.duration_ns ? own.duration_ns : DEFAULT_DURATION_NS;
    uint64_t started_ns = machine_now_ns();
    uint64_t told_ns = 0;
    search_start(search);
    for (uint64_t elapsed_ns = 0; elapsed_ns < duration_ns && !search_is_over(search);) {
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

static bool find(struct options *options, struct search *search, json_t *notes) {
    bool is_ready = can_write_to(search->folder);
    LIST_EACH (path, &own.dictionaries)
        is_ready = is_ready && stock_read_dictionary(&search->stock, *path);
    if (!is_ready || !given_sort_seeds(search, &options->target, &options->paths, notes))
        return false;
    if (search->stock.seeds.count && !search_is_over(search))
        search_until_deadline(search);
    return true;
}

static void print_notes(FILE *out, const json_t *notes) {
    size_t i;
    json_t *note;
    json_array_foreach (notes, i, note) {
        FREED char *line =
            memory_format("%s %s", json_get_text(note, "path"), json_get_text(note, "summary"));
        FREED char *printable = quote_printable(line);
        if (!terminal_is_quiet() || json_is_true(json_object_get(note, "isDefect")))
            fprintf(out, "%s\n%s", printable, i + 1 == json_array_size(notes) ? "\n" : "");
    }
}

static bool has_stopped_early(const struct search *search) {
    return search->has_failed || interrupt_signal();
}

static void print_summary(FILE *out, const struct search *search, const json_t *notes) {
    size_t seeds = search->stock.seeds.count;
    size_t found = search->found.count;
    if (own.checks)
        fprintf(out, "%zu pattern%s checked: %zu still bad\n", json_array_size(notes),
                plural(json_array_size(notes)), found);
    else if (seeds)
        fprintf(out, "%" PRIu64 " executions from %zu seed%s in %s%s%s\n",
                (uint64_t)search->executions, seeds, plural(seeds),
                period_format((machine_now_ns() - search->started_ns) / UNITS_MS).text,
                has_stopped_early(search) ? ", stopped early" : "",
                found || has_stopped_early(search) || search->unconfirmed.count
                    ? ""
                    : ": no super-linear growth was found");
}

static int conclude(const struct search *search, json_t *notes, struct gate *gate) {
    const struct target *target = search->target;
    struct grown grown;
    grown_judge(&grown, &search->found, target, gate);
    FILE *out = command_results_stream(own.json) == stdout ? gate_stream(gate) : stderr;
    print_notes(out, notes);
    gate_print_defects(out, gate);
    print_summary(out, search, notes);
    gate_print_baseline(out, gate);
    fflush(out);
    json_t *result = json_header(target->command, &target->budget.settings);
    if (!own.checks) {
        json_set_amount(result, "executions", search->executions);
        json_object_set_new(result, "stoppedEarly", json_boolean(has_stopped_early(search)));
        json_set_paths(result, "unconfirmed",
                       search->unconfirmed.count ? search->unconfirmed.items : (char *[]){NULL});
    }
    json_object_set(result, "defects", grown.failures);
    json_object_set(result, own.checks ? "patterns" : "explained", notes);
    bool is_saved = (!own.json || json_save(own.json, json_incref(result))) &&
                    (own.checks ? grown_save_junit(&grown, notes, own.gate.junit)
                                : gate_save_junit(gate, &grown.ledger)) &&
                    gate_write_known(gate);
    json_decref(result);
    grown_free(&grown);
    return !is_saved || search->has_failed ? STATUS_FAILED
           : gate->new_count               ? STATUS_FOUND
                                           : STATUS_CLEAN;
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

static bool is_new(void *gate, const struct signature *defect) {
    return gate_is_surely_new(gate, defect);
}

static int run(struct options *options) {
    struct target *target = &options->target;
    struct gate gate = {0};
    struct search search = {.target = target,
                            .folder = own.output ? own.output : DEFAULT_FOLDER,
                            .jobs = batch_job_count(own.jobs),
                            .kinds = SIZES_ANY,
                            .is_last = own.stops_at_first ? is_new : NULL,
                            .context = &gate,
                            .dice = {own.random_seed}};
    json_t *notes = json_array();
    if (own.gate.is_quiet)
        terminal_be_quiet();
    search_open(&search);
    bool has_run = command_adopt_budget(options, options->paths.items[0]) &&
                   check_usage(&target->budget.settings) && gate_open(&gate, &own.gate) &&
                   files_can_create(own.json) && batch_prepare(target) &&
                   (own.checks ? given_check_patterns(target, &options->paths, &search.found, notes)
                               : find(options, &search, notes));
    int status = has_run ? conclude(&search, notes, &gate) : command_failure(options);
    json_decref(notes);
    gate_free(&gate);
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
