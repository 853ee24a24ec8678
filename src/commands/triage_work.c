// From saved inputs to a campaign's files.
#include "commands/triage_work.h"

#include <inttypes.h>
#include <string.h>

#include "basics/fail.h"
#include "basics/files.h"
#include "basics/hash.h"
#include "core/budget.h"
#include "page/page.h"
#include "reports/failures.h"
#include "reports/summary.h"
#include "targets/corpus.h"
#include "targets/source_coverage.h"

#define PROGRAM_MAX (2047 * BUDGET_MIB)

static void replace(char **name, const char *given) {
    if (given) {
        free(*name);
        *name = memory_string(given);
    }
}

bool triage_start(struct triage *triage, const char *folder) {
    const char *baseline = OWN(triage->options, OPTION_BASELINE);
    const char *build = OWN(triage->options, OPTION_COVERAGE_BUILD);
    replace(&triage->campaign.subject, OWN(triage->options, OPTION_SUBJECT));
    replace(&triage->campaign.label, OWN(triage->options, OPTION_LABEL));
    if (build && !(triage->coverage_build = realpath(build, NULL)))
        return fail_errno("can't find the coverage build %s", build);
    if ((baseline && !(triage->baseline = failures_read(baseline))) || !files_make_folder(folder))
        return false;
    triage->folder = realpath(folder, NULL);
    FREED char *summary = memory_format("%s/summary.json", folder);
    return triage->folder && files_can_create(summary);
}

// Our own files are no inputs, should the output folder be inside a folder of loose ones.
static bool is_own_output(const struct triage *triage, const char *path) {
    static const char *const names[] = {"/failures.json", "/summary.json",        "/inputs.csv",
                                        "/coverage.csv",  "/source-coverage.csv", "/report.html",
                                        "/shards/"};
    const char *rest = text_after(path, triage->folder);
    for (size_t i = 0; rest && i < COUNT_OF(names); i++)
        if (text_after(rest, names[i]))
            return true;
    return false;
}

// Takes this shard's share of the inputs, and notes in the header what all shards must agree on.
static bool gather(const struct triage *triage, result_list *results, json_t *header) {
    result_list all = {0};
    bool is_read = corpus_add_all(&all, &triage->paths);
    LIST_SORT(&all, outcome_compare_paths);
    uint64_t hash = HASH_START;
    size_t count = 0;
    LIST_EACH (input, &all) {
        if ((input > all.items && !outcome_compare_paths(input - 1, input)) ||
            is_own_output(triage, input->path))
            continue;
        hash = hash_bytes(hash, input->path, strlen(input->path) + 1);
        if (!triage->shard || count++ % triage->shards == triage->shard - 1)
            LIST_ADD(results, {.path = memory_string(input->path)});
    }
    outcome_free_results(&all);
    size_t size;
    FREED char *program =
        triage->shard ? files_read(triage->options->target.path, PROGRAM_MAX, &size) : NULL;
    if (program)
        json_object_set_new(header, LEDGER_DIGEST,
                            json_sprintf("%016" PRIx64, hash_bytes(hash, program, size)));
    return is_read;
}

static void describe(const struct triage *triage, struct ledger *ledger) {
    const struct campaign_file *campaign = &triage->campaign;
    const struct target *target = &triage->options->target;
    string_list instances = {0};
    uint64_t duration_ms = 0;
    LIST_EACH (path, &triage->paths)
        afl_folder_find_instances(*path, &instances);
    LIST_EACH (instance, &instances) {
        afl_folder_add_plot(*instance, &ledger->plot);
        duration_ms = budget_max(
            duration_ms, budget_multiply(afl_folder_statistic(*instance, "run_time"), 1000));
    }
    LIST_EACH (point, &ledger->plot)
        duration_ms = budget_max(duration_ms, point->time_ms);
    json_t *configuration = json_pack(
        "{so}", "testClassName",
        json_text(campaign->subject ? campaign->subject : files_base_name(target->command[0])));
    json_set_amount(configuration, "duration", budget_max(campaign->duration_ms, duration_ms));
    ledger->header = json_header(target->command, &target->budget.settings);
    json_object_set_new(ledger->header, "configuration", configuration);
    json_object_set_new(ledger->header, "frameworkClassName",
                        json_text(campaign->label                           ? campaign->label
                                  : instances.count && !campaign->directory ? "AFL++"
                                                                            : "fuzzbudget"));
    strings_free(&instances);
}

static bool cover_source(const struct triage *triage, const struct ledger *ledger) {
    result_list inputs = {0};
    LIST_EACH (row, &ledger->rows)
        if (!row->id)
            LIST_ADD(&inputs, {.path = memory_string(row->path)});
    string_list command = json_get_paths(ledger->header, "command");
    FREED char *scratch = command.count ? files_temporary_folder() : NULL;
    FREED char *exported = scratch ? memory_format("%s/summary.json", scratch) : NULL;
    bool is_done =
        scratch &&
        source_coverage_measure(triage->coverage_build, command.items, &inputs,
                                command_batch(triage->options).jobs, scratch, exported) &&
        summary_save_source_coverage(triage->folder, exported);
    if (scratch)
        files_remove_tree(scratch);
    strings_free(&command);
    outcome_free_results(&inputs);
    return is_done;
}

static int conclude(const struct triage *triage, struct ledger *ledger) {
    json_t *failures = failures_from(ledger);
    size_t count = triage->baseline ? failures_mark_new(failures, triage->baseline)
                                    : json_array_size(failures);
    FREED char *page = memory_format("%s/report.html", triage->folder);
    bool is_saved =
        triage->shard
            ? ledger_save_shard(ledger, triage->folder, triage->shard, triage->shards)
            : summary_save(triage->folder, ledger, failures) && page_save(triage->folder, page);
    failures_print(stdout, failures);
    summary_print(stdout, ledger, failures);
    if (triage->baseline)
        printf("%zu not in the baseline\n", count);
    json_decref(failures);
    fflush(stdout);
    if (!is_saved || (triage->coverage_build && !cover_source(triage, ledger)))
        return STATUS_FAILED;
    tell(triage->shard ? "the shard is in %s/shards" : "the report is %s/report.html",
         triage->folder);
    return count ? STATUS_FOUND : STATUS_CLEAN;
}

static char *replay_command(const void *target, const char *input) {
    return target_replay_command(target, input);
}

int triage_run(struct triage *triage) {
    const struct target *target = &triage->options->target;
    struct ledger ledger = {0};
    result_list results = {0};
    struct batch batch = command_batch(triage->options);
    batch.note_edges = ledger_note_edges;
    batch.context = &ledger;
    describe(triage, &ledger);
    int status = STATUS_FAILED;
    if (gather(triage, &results, ledger.header) && batch_run(&batch, &results)) {
        ledger_add_results(&ledger, &results, &target->budget.settings, replay_command, target);
        status = conclude(triage, &ledger);
    }
    outcome_free_results(&results);
    ledger_free(&ledger);
    return status;
}

int triage_merge(struct triage *triage) {
    struct ledger ledger = {0};
    int status = ledger_merge_shards(&ledger, triage->paths.items[0]) ? conclude(triage, &ledger)
                                                                      : STATUS_FAILED;
    ledger_free(&ledger);
    return status;
}

void triage_free(struct triage *triage) {
    campaign_file_free(&triage->campaign);
    strings_free(&triage->paths);
    json_decref(triage->baseline);
    free(triage->folder);
    free(triage->coverage_build);
}
