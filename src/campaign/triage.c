// From saved inputs to a campaign's files.
#include "campaign/triage.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/terminal.h"
#include "campaign/afl_folder.h"
#include "core/budget.h"
#include "report/page.h"
#include "run/batch.h"
#include "run/corpus.h"
#include "run/source_coverage.h"

static void replace(char **name, const char *given) {
    if (given) {
        free(*name);
        *name = memory_string(given);
    }
}

bool triage_start(struct triage *triage, const char *folder) {
    const char *build = triage->request.coverage_build;
    replace(&triage->campaign.subject, triage->request.subject);
    replace(&triage->campaign.label, triage->request.label);
    const char *crash_status = getenv("AFL_CRASH_EXITCODE");
    if (crash_status)
        triage->campaign.crash_status = (int)(strtol(crash_status, NULL, 10) & 0xff);
    triage->target->crash_status = triage->campaign.crash_status;
    if (build && !(triage->coverage_build = realpath(build, NULL)))
        return fail_errno("can't find the coverage build %s", build);
    if (!files_make_folder(folder))
        return false;
    triage->folder = realpath(folder, NULL);
    FREED char *summary = memory_format("%s/summary.json", folder);
    return triage->folder && folder_may_be_written(folder) && files_can_create(summary) &&
           pipeline_open(&triage->pipeline, &triage->request.pipeline, triage->target);
}

// Takes this shard's share of the inputs, and notes what all shards must agree on. Our own files
// are no inputs, should the output folder be inside a folder of loose ones.
static bool gather(struct triage *triage, result_list *results) {
    result_list all = {0};
    bool is_read = corpus_add_all(&all, &triage->paths);
    LIST_SORT(&all, outcome_compare_paths);
    uint64_t hash = HASH_START;
    size_t count = 0;
    LIST_EACH (input, &all) {
        if ((input > all.items && !outcome_compare_paths(input - 1, input)) ||
            folder_is_own_file(triage->folder, input->path))
            continue;
        hash = hash_bytes(hash, input->path, strlen(input->path) + 1);
        if (!triage->shard.index || count++ % triage->shard.count == triage->shard.index - 1)
            LIST_ADD(results, {.path = memory_string(input->path)});
    }
    outcome_free_results(&all);
    triage->shard.digest = hash;
    return is_read &&
           (!triage->shard.index || files_hash(triage->target->path, &triage->shard.digest));
}

// If only other inputs were triaged into a campaign's folder, its files would describe those, and
// its own failures would be lost.
bool triage_spares_campaign(const struct triage *triage) {
    if (!campaign_file_exists(triage->folder))
        return true;
    string_list instances = {0};
    afl_folder_find_instances(triage->folder, &instances);
    static const char *const others[] = {"failing-seeds", CORPUS_GROWN_FOLDER,
                                         CORPUS_PROBED_FOLDER};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (files_is_folder("%s/%s", triage->folder, others[i]))
            LIST_ADD(&instances, memory_format("%s/%s", triage->folder, others[i]));
    bool is_whole = true;
    LIST_EACH (part, &instances) {
        bool is_named = false;
        LIST_EACH (path, &triage->paths) {
            const char *rest = text_after(*part, *path);
            is_named |= rest && (!*rest || *rest == '/');
        }
        is_whole &= is_named;
    }
    strings_free(&instances);
    return is_whole || fail("%s is a campaign, and its results would be replaced by those of other "
                            "inputs; name another folder with -o, or add the campaign to the paths",
                            triage->folder);
}

static void describe(const struct triage *triage, struct folder_facts *facts) {
    const struct campaign_file *campaign = &triage->campaign;
    const struct target *target = triage->target;
    string_list instances = {0};
    uint64_t duration_ms = 0;
    LIST_EACH (path, &triage->paths)
        afl_folder_find_instances(*path, &instances);
    LIST_EACH (instance, &instances) {
        afl_folder_add_plot(*instance, &facts->plot);
        duration_ms = budget_max(
            duration_ms, budget_multiply(afl_folder_statistic(*instance, "run_time"), 1000));
    }
    LIST_EACH (point, &facts->plot)
        duration_ms = budget_max(duration_ms, point->time_ms);
    facts->overview = (struct overview){
        .subject = memory_intern(campaign->subject ? campaign->subject
                                                   : files_base_name(target->command[0])),
        .label = memory_intern(campaign->label                           ? campaign->label
                               : instances.count && !campaign->directory ? "AFL++"
                                                                         : "fuzzbudget"),
        .duration_ms = budget_max(campaign->duration_ms, duration_ms),
        .command = environment_copy(target->command),
        .budget = target->budget.settings};
    strings_free(&instances);
}

static bool cover_source(const struct triage *triage) {
    result_list inputs = {0};
    LIST_EACH (row, &triage->pipeline.results)
        if (!row->finding)
            LIST_ADD(&inputs, {.path = memory_string(row->path)});
    string_list command = triage->facts.overview.command;
    FREED char *scratch = command.count ? cleanup_make_folder("coverage") : NULL;
    FREED char *exported = scratch ? memory_format("%s/summary.json", scratch) : NULL;
    bool is_done = scratch &&
                   source_coverage_measure(triage->coverage_build, command.items, &inputs,
                                           triage->request.jobs, scratch, exported) &&
                   folder_save_source_coverage(triage->folder, exported);
    outcome_free_results(&inputs);
    return is_done;
}

static bool is_stray_crash(const struct triage *triage, const struct result *row) {
    return outcome_has_passed(&row->outcome) && afl_folder_is_latest_crash(row->path) &&
           afl_folder_time_of(row->path) >= triage->crashes_since_ms &&
           !(strstr(files_base_name(row->path), "sig:06") &&
             fuzzer_log_has_report(triage->log, row->outcome.size));
}

// A crash that the library didn't cause, and that one run alone doesn't repeat, depended on the
// iterations before it. It may be a real defect, so it gets a warning. Returns whether there is
// any.
static bool warn_of_stray_crashes(struct triage *triage) {
    size_t count = 0;
    LIST_EACH (row, &triage->pipeline.results)
        count += is_stray_crash(triage, row);
    if (count)
        LIST_ADD(&triage->campaign.warnings,
                 memory_format("%s saved %zu crash%s that fuzzbudget didn't cause and that one "
                               "run alone doesn't repeat; that usually means heap corruption, or "
                               "state kept between iterations, so fuzz a build with ASan "
                               "(%s)",
                               triage->engine->project, count, count == 1 ? "" : "es",
                               triage->engine->crash_advice));
    return count;
}

static enum status save_and_print(struct triage *triage) {
    struct pipeline *pipeline = &triage->pipeline;
    pipeline->program = triage->facts.overview.subject;
    pipeline_judge(pipeline);
    FREED char *page = memory_format("%s/report.html", triage->folder);
    bool is_saved = triage->shard.index
                        ? shards_save(triage->folder, triage->shard, &triage->facts, pipeline)
                        : folder_save(triage->folder, &triage->facts, pipeline) &&
                              page_save(triage->folder, page);
    pipeline_print_defects(pipeline);
    folder_print_summary(&triage->facts, pipeline);
    if (triage->failure)
        pipeline_cannot_judge(pipeline, "the campaign", triage->failure);
    enum status status = pipeline_finish(pipeline, is_saved);
    if (status == STATUS_FAILED || (triage->coverage_build && !cover_source(triage)))
        return STATUS_FAILED;
    inform(triage->shard.index ? "the shard is in %s/shards" : "the report is %s/report.html",
           triage->folder);
    return status;
}

// A mistyped command finds nothing, and would erase what the campaign has found.
static bool may_replace_results(const struct triage *triage, const result_list *results) {
    return triage->log || outcome_count_unjudged(results) < results->count ||
           !campaign_file_exists(triage->folder) ||
           !files_exists("%s/failures.json", triage->folder) || batch_is_judged(results) ||
           fail("the results in %s are left as they are", triage->folder);
}

// A shard leaves out its count of partly guarded inputs, because the overviews of all shards must
// be equal for them to merge.
static void add_warnings(struct triage *triage, const result_list *results) {
    string_list *warnings = &triage->facts.overview.warnings;
    LIST_EACH (warning, &triage->campaign.warnings)
        LIST_ADD(warnings, memory_string(*warning));
    size_t count = 0;
    LIST_EACH (result, results)
        count += result->outcome.is_incomplete;
    size_t unjudged = outcome_count_unjudged(results);
    if (unjudged && !triage->shard.index)
        LIST_ADD(warnings,
                 memory_format("%zu input%s could not be judged", unjudged, plural(unjudged)));
    if (count && !triage->shard.index)
        LIST_ADD(warnings,
                 memory_format("%zu input%s passed with a part of the execution not guarded", count,
                               plural(count)));
}

enum status triage_run(struct triage *triage) {
    result_list *results = &triage->pipeline.results;
    struct batch batch = {triage->target, triage->request.jobs, .note_edges = folder_note_edges,
                          .context = &triage->facts};
    describe(triage, &triage->facts);
    bool is_gathered = gather(triage, results);
    for (size_t i = 0; triage->lookout && i < results->count; i++)
        lookout_hand_over(triage->lookout, &results->items[i]);
    if (!is_gathered || !batch_run(&batch, results) || !may_replace_results(triage, results))
        return STATUS_FAILED;
    bool has_strays = triage->log && triage->engine && warn_of_stray_crashes(triage);
    add_warnings(triage, results);
    enum status status = save_and_print(triage);
    return status == STATUS_CLEAN && has_strays ? STATUS_FOUND : status;
}

enum status triage_merge(struct triage *triage) {
    triage->pipeline.target = NULL;
    return shards_merge(triage->paths.items[0], &triage->facts, &triage->pipeline.results)
               ? save_and_print(triage)
               : STATUS_FAILED;
}

void triage_free(struct triage *triage) {
    campaign_file_free(&triage->campaign);
    strings_free(&triage->paths);
    pipeline_free(&triage->pipeline);
    folder_free_facts(&triage->facts);
    free(triage->folder);
    free(triage->coverage_build);
}
