// The files that the user gives to `grow`.
#include "grow/given.h"

#include <inttypes.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/terminal.h"
#include "grow/notation.h"
#include "grow/repetition.h"
#include "run/batch.h"
#include "run/corpus.h"

#define EXTENSION_MAX 16

static const char *extension_of(const struct target *target, const char *path) {
    const char *dot = strrchr(files_base_name(path), '.');
    return target->takes_path && dot && strlen(dot) <= EXTENSION_MAX &&
                   strcmp(dot, CORPUS_INPUT_ENDING) != 0
               ? memory_intern(dot)
               : NULL;
}

static bool explain(struct search *search, struct runner *runner, const struct result *seed,
                    note_list *notes) {
    size_t size;
    FREED char *data = files_read(seed->path, PATTERN_INPUT_MAX, &size);
    const char *type = outcome_type(&seed->outcome);
    struct growth growth = {0};
    uint64_t count = data ? repetition_find(data, size, &growth.pattern) : 0;
    if (!count) {
        LIST_ADD(notes,
                 {memory_string(seed->path),
                  .text = memory_format("is a finding already (%s), but not a repetition", type)});
        return data;
    }
    growth.pattern.extension = extension_of(search->target, seed->path);
    if (sizes_climb_to_top(runner, &growth.pattern, &growth.curve)) {
        bool is_defect = growth_judge(&growth, &search->target->budget.settings, SIZES_ANY);
        struct growth_summary *summary = summary_of(&growth);
        is_defect = is_defect && search_follow(search, runner, &growth);
        LIST_ADD(notes,
                 {memory_string(seed->path),
                  memory_format(
                      "is a finding already (%s), and a repetition of %s with n = %" PRIu64 ": %s",
                      type, summary->pattern, count, summary->text),
                  summary, is_defect, NULL});
    }
    growth_free(&growth);
    return !runner->has_failed;
}

static void stock_up(struct search *search, const struct result *seed) {
    FREED char *data = memory_zeroed(STOCK_SEED_MAX, 1);
    size_t size = files_read_start(seed->path, data, STOCK_SEED_MAX);
    if (seed->outcome.size > STOCK_SEED_MAX)
        tell_once("of each seed, only the first %s are used",
                  units_size_exact(STOCK_SEED_MAX).text);
    if (!stock_add_seed(&search->stock, data, size, extension_of(search->target, seed->path)))
        tell_once("the seeds past the first %s are left out",
                  units_size_exact(STOCK_BYTES_MAX).text);
}

// A forgotten --check would otherwise turn a regression test into a search.
static bool has_no_pattern(const result_list *seeds) {
    LIST_EACH (seed, seeds) {
        char start[512] = "";
        if (corpus_ends_with(seed->path, CORPUS_PATTERN_ENDING) &&
            files_read_start(seed->path, start, sizeof start - 1) &&
            strcasestr(start, "fuzzbudget"))
            return fail("%s is a pattern and no seed; grow --check measures it", seed->path);
    }
    return true;
}

bool given_sort_seeds(struct search *search, struct target *target, const string_list *paths,
                      note_list *notes, result_list *findings) {
    result_list seeds = {0};
    bool is_well = corpus_add_all(&seeds, paths) && has_no_pattern(&seeds) &&
                   batch_run(&(struct batch){.target = target, .jobs = search->jobs}, &seeds) &&
                   batch_is_judged(&seeds);
    struct runner runner = search_open_runner(search, false);
    for (struct result *seed = seeds.items; is_well && seed < seeds.items + seeds.count; seed++) {
        size_t found = search->found.count;
        if (seed->outcome.verdict == VERDICT_OK) {
            stock_up(search, seed);
        } else if ((is_well = explain(search, &runner, seed, notes)) &&
                   search->found.count == found) {
            LIST_ADD(findings, *seed);
            *seed = (struct result){0};
        }
    }
    runner_close(&runner);
    outcome_free_results(&seeds);
    return is_well && (search->stock.seeds.count || notes->count || interrupt_signal() ||
                       fail("every seed is empty"));
}

// In a folder, other files may lie beside the patterns.
static bool read_patterns(const char *path, growth_list *growths) {
    result_list files = {0};
    bool is_folder = files_is_folder("%s", path);
    size_t before = growths->count;
    bool is_read = corpus_add_patterns(&files, path);
    LIST_EACH (file, &files) {
        if (!is_read || (is_folder && !corpus_ends_with(file->path, CORPUS_PATTERN_ENDING)))
            continue;
        LIST_ADD(growths,
                 {.path = memory_string(file->path), .pattern_path = memory_string(file->path)});
        struct pattern *pattern = &growths->items[growths->count - 1].pattern;
        is_read = notation_read(pattern, file->path) &&
                  (pattern_count_adding(pattern, SIZES_ADDED_MAX) >= REPETITION_COUNT_MIN ||
                   fail("%s: n can't reach %d, because a field would overflow or the input pass %s",
                        file->path, REPETITION_COUNT_MIN, units_size_exact(SIZES_ADDED_MAX).text));
    }
    outcome_free_results(&files);
    return is_read && (growths->count > before ||
                       fail("%s holds no file named *" CORPUS_PATTERN_ENDING, path));
}

// A command that never gets to its parser would otherwise pass as fixed.
static bool reads_input(struct runner *runner, struct target *target, const struct growth *growth) {
    struct result result = {.path = growth->path};
    bool is_judged = runner_judge(runner, target, &growth->pattern, 1, 1, &result.outcome) &&
                     batch_is_judged(&(result_list){&result, 1});
    outcome_free(&result.outcome);
    return is_judged;
}

// Returns false if it couldn't be measured.
static bool check(struct runner *runner, struct target *target, struct growth *growth,
                  note_list *notes) {
    if (!reads_input(runner, target, growth) ||
        !sizes_climb_to_top(runner, &growth->pattern, &growth->curve))
        return false;
    bool is_defect = growth_judge(growth, &target->budget.settings, SIZES_ANY);
    if (is_defect && !growth_name(runner, growth))
        return !runner_is_over(runner) &&
               fail("%s shows a defect that a further run didn't repeat; try again", growth->path);
    struct growth_summary *summary = summary_of(growth);
    LIST_ADD(notes, {memory_string(growth->path),
                     memory_format("%s: %s", is_defect ? "FAILS" : "passes", summary->text),
                     summary, is_defect, hash_id(pattern_hash(&growth->pattern))});
    if (!is_defect && curve_trend(&growth->curve, RESOURCE_TIME).is_unclear)
        return fail("%s: %s; try again on a quieter machine", growth->path, summary->text);
    if (is_defect)
        growth_mark(growth);
    return true;
}

// One at a time, so that they don't disturb each other's times.
bool given_check_patterns(struct target *target, const string_list *paths, growth_list *growths,
                          note_list *notes) {
    growth_list all = {0};
    bool is_well = true;
    LIST_EACH (path, paths)
        is_well = is_well && read_patterns(*path, &all);
    _Atomic uint64_t executions = 0;
    struct runner runner = {.original = target, .executions = &executions};
    runner_open(&runner);
    LIST_EACH (growth, &all) {
        progress_show("of the patterns measured", (uint64_t)(growth - all.items), all.count);
        is_well = is_well && check(&runner, target, growth, notes);
        if (growth->finding)
            LIST_ADD(growths, *growth);
        else
            growth_free(growth);
    }
    progress_clear();
    runner_close(&runner);
    free(all.items);
    return is_well;
}
