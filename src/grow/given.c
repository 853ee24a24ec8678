// The files that the user gives to `grow`.
#include "grow/given.h"

#include <inttypes.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/terminal.h"
#include "grow/explain.h"
#include "run/batch.h"
#include "run/corpus.h"
#include "run/execute.h"

#define EXTENSION_MAX 16
#define CONTAINER_MAX \
    ((size_t)1 << 20) // in which streams are looked for; a pattern holds it, quoted

static const char *extension_of(const struct target *target, const char *path) {
    const char *dot = strrchr(files_base_name(path), '.');
    return target->takes_path && dot && strlen(dot) <= EXTENSION_MAX &&
                   strcmp(dot, CORPUS_INPUT_ENDING) != 0
               ? memory_intern(dot)
               : NULL;
}

static struct note note_of(const struct result *seed, const struct explanation *explanation,
                           const struct target *target) {
    const struct growth *growth = &explanation->growth;
    struct note note = {.path = memory_string(seed->path)};
    if (!explanation->count) {
        note.text =
            memory_format("is a finding already (%s), but not a repetition", seed->finding->type);
        return note;
    }
    note.growth = summary_of(growth, growth->finding, target);
    note.is_defect = growth->finding;
    note.text =
        memory_format("is a finding already (%s), and a repetition of %s with n = %" PRIu64 ": %s",
                      seed->finding->type, note.growth->pattern, explanation->count, growth->text);
    return note;
}

// A defect is explained by its first input that is a repetition, or else by its first.
static bool explain_defect(struct search *search, struct runner *runner, struct result *first,
                           const struct result *end, note_list *notes) {
    const char *id = first->finding->id;
    struct result *chosen = first;
    while (chosen < end && (chosen->finding->id != id || !explain_is_repetition(chosen->path)))
        chosen++;
    chosen = chosen < end ? chosen : first;
    struct explanation explanation;
    bool is_well =
        explain_finding(runner, chosen, extension_of(search->target, chosen->path), &explanation);
    for (struct result *seed = first; is_well && seed < end; seed++) {
        if (seed->finding->id != id)
            continue;
        seed->finding->nature = explanation.nature;
        if (seed == chosen)
            LIST_ADD(notes, note_of(seed, &explanation, search->target));
        else
            LIST_ADD(notes,
                     {memory_string(seed->path),
                      .text = memory_format("is a finding already (%s), of the same defect as %s",
                                            seed->finding->type, chosen->path)});
    }
    struct growth *growth = &explanation.growth;
    if (is_well && explanation.count && growth->finding) {
        for (struct finding *finding = growth->finding; finding; finding = finding->next)
            finding->nature = explanation.nature;
        search_keep(search, growth);
    }
    growth_free(growth);
    return is_well;
}

static int compare_sizes(const void *a, const void *b) {
    int order =
        COMPARE(((const struct result *)a)->outcome.size, ((const struct result *)b)->outcome.size);
    return order ? order : outcome_compare_paths(a, b);
}

static bool explain_all(struct search *search, result_list *findings, note_list *notes) {
    struct runner runner = search_open_runner(search, false);
    bool is_well = true;
    LIST_SORT(findings, compare_sizes);
    LIST_EACH (result, findings)
        finding_make_all(result, &search->target->budget.settings);
    LIST_EACH (result, findings) {
        struct result *earlier = findings->items;
        while (earlier->finding->id != result->finding->id)
            earlier++;
        if (is_well && earlier == result)
            is_well =
                explain_defect(search, &runner, result, findings->items + findings->count, notes);
    }
    runner_close(&runner);
    return is_well || interrupt_signal();
}

struct trial {
    struct target *target;
    const struct result *seed;
};

static bool ends_as_seed_does(void *context, const void *data, size_t size) {
    const struct trial *trial = context;
    struct outcome outcome;
    bool is_same = execute(trial->target,
                           &(struct execution){.input = trial->seed->path, .content = {data, size}},
                           &outcome) &&
                   outcome.verdict == VERDICT_OK && outcome.status == trial->seed->outcome.status;
    outcome_free(&outcome);
    return is_same;
}

static bool stock_up(struct search *search, struct target *target, const struct result *seed) {
    FREED char *data = memory_zeroed(CONTAINER_MAX, 1);
    size_t size = files_read_start(seed->path, data, CONTAINER_MAX);
    struct stock_receipt receipt =
        stock_add_seed(&search->stock, data, size, extension_of(target, seed->path),
                       ends_as_seed_does, &(struct trial){target, seed});
    if (receipt.is_too_large)
        return streams_refuse(seed->path);
    if (seed->outcome.size > STOCK_SEED_MAX)
        tell_once("of each seed, only the first %s are used",
                  units_size_exact(STOCK_SEED_MAX).text);
    if (receipt.is_left_out)
        tell_once("the seeds past the first %s are left out",
                  units_size_exact(STOCK_BYTES_MAX).text);
    if (receipt.closed)
        tell("%s has %zu compressed stream%s that the target refused once deflated again, so "
             "nothing is tried in there",
             seed->path, receipt.closed, plural(receipt.closed));
    if (receipt.rigid)
        tell("warning: the target refused every small change in %zu compressed stream%s of %s; if "
             "a checksum is the cause, the search can't reach what is in there",
             receipt.rigid, plural(receipt.rigid), seed->path);
    return true;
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
    for (struct result *seed = seeds.items; is_well && seed < seeds.items + seeds.count; seed++) {
        if (seed->outcome.verdict == VERDICT_OK) {
            is_well = stock_up(search, target, seed);
        } else {
            LIST_ADD(findings, *seed);
            *seed = (struct result){0};
        }
    }
    is_well = is_well && explain_all(search, findings, notes);
    outcome_free_results(&seeds);
    return is_well && (search->stock.seeds.count || notes->count || interrupt_signal() ||
                       fail("every seed is empty"));
}
