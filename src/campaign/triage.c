// From saved inputs to a campaign's files.
#include "campaign/triage.h"

#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "campaign/failures.h"
#include "campaign/folder.h"
#include "campaign/grown.h"
#include "campaign/shards.h"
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
    return triage->folder && files_can_create(summary) &&
           gate_open(&triage->gate, &triage->request.gate);
}

// Our own files are no inputs, should the output folder be inside a folder of loose ones.
static bool is_own_output(const struct triage *triage, const char *path) {
    static const char *const names[] = {"/failures.json", "/summary.json",        "/inputs.csv",
                                        "/coverage.csv",  "/source-coverage.csv", "/report.html",
                                        "/shards/"};
    const char *rest = text_after(path, triage->folder);
    return rest && text_starts_with_any(rest, names, COUNT_OF(names));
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
    if (triage->shard && files_hash(triage->target->path, &hash))
        json_object_set_new(header, SHARDS_DIGEST, json_sprintf("%016" PRIx64, hash));
    return is_read;
}

// If only other inputs were triaged into a campaign's folder, its files would describe those, and
// its own failures would be lost.
bool triage_spares_campaign(const struct triage *triage) {
    if (!campaign_file_exists(triage->folder))
        return true;
    string_list instances = {0};
    afl_folder_find_instances(triage->folder, &instances);
    static const char *const others[] = {"failing-seeds", CORPUS_GROWN_FOLDER};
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

static void describe(const struct triage *triage, struct ledger *ledger) {
    const struct campaign_file *campaign = &triage->campaign;
    const struct target *target = triage->target;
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
    FREED char *scratch = command.count ? cleanup_make_folder("coverage") : NULL;
    FREED char *exported = scratch ? memory_format("%s/summary.json", scratch) : NULL;
    bool is_done = scratch &&
                   source_coverage_measure(triage->coverage_build, command.items, &inputs,
                                           triage->request.jobs, scratch, exported) &&
                   folder_save_source_coverage(triage->folder, exported);
    strings_free(&command);
    outcome_free_results(&inputs);
    return is_done;
}

static bool is_stray_crash(const struct triage *triage, const struct ledger_row *row) {
    return !row->id && afl_folder_is_latest_crash(row->path) &&
           afl_folder_time_of(row->path) >= triage->crashes_since_ms &&
           !(strstr(files_base_name(row->path), "sig:06") &&
             fuzzer_log_has_report(triage->log, row->size));
}

// A crash that the library didn't cause, and that one run alone doesn't repeat, depended on the
// iterations before it. It may be a real defect, so it gets a warning. Returns whether there is
// any.
static bool warn_of_stray_crashes(struct triage *triage, const struct ledger *ledger) {
    size_t count = 0;
    LIST_EACH (row, &ledger->rows)
        count += is_stray_crash(triage, row);
    bool is_libfuzzer = triage->target->is_libfuzzer;
    if (count)
        LIST_ADD(&triage->campaign.warnings,
                 memory_format("%s saved %zu crash%s that fuzzbudget didn't cause and that one "
                               "run alone doesn't repeat; that usually means heap corruption, or "
                               "state kept between iterations, so fuzz a build with ASan "
                               "(%s)",
                               is_libfuzzer ? "libFuzzer" : "AFL++", count, count == 1 ? "" : "es",
                               is_libfuzzer ? "-fsanitize=fuzzer,address; an oom- file means a leak"
                                            : "AFL_USE_ASAN=1"));
    return count;
}

static enum triage_result conclude(struct triage *triage, struct ledger *ledger) {
    json_t *failures = failures_from(ledger);
    struct gate *gate = &triage->gate;
    FILE *out = gate_stream(gate);
    grown_attach_saved(failures);
    gate_judge(gate, ledger, failures);
    FREED char *page = memory_format("%s/report.html", triage->folder);
    bool is_saved =
        triage->shard
            ? shards_save(ledger, triage->folder, triage->shard, triage->shards)
            : folder_save(triage->folder, ledger, failures) && page_save(triage->folder, page);
    gate_print_defects(out, gate);
    folder_print(out, ledger, failures);
    string_list warnings = json_get_paths(ledger->header, "warnings");
    LIST_EACH (warning, &warnings) {
        FREED char *printable = quote_printable(*warning);
        fprintf(out, "warning: %s\n", printable);
    }
    strings_free(&warnings);
    gate_print_baseline(out, gate);
    fflush(out);
    is_saved = is_saved && gate_save_junit(gate, ledger) && gate_write_known(gate);
    json_decref(failures);
    if (!is_saved || (triage->coverage_build && !cover_source(triage, ledger)))
        return TRIAGE_FAILED;
    inform(triage->shard ? "the shard is in %s/shards" : "the report is %s/report.html",
           triage->folder);
    return gate->new_count ? TRIAGE_FOUND : TRIAGE_CLEAN;
}

// A mistyped command finds nothing, and would erase what the campaign has found.
static bool may_replace_results(const struct triage *triage, const result_list *results) {
    return triage->log || batch_has_read_any(results) || !campaign_file_exists(triage->folder) ||
           !files_exists("%s/failures.json", triage->folder) ||
           fail("the results in %s are left as they are", triage->folder);
}

// Adds the warnings to the header. A shard leaves out its count of partly guarded inputs, because
// the headers of all shards must be equal for them to merge.
static void add_warnings(struct triage *triage, const result_list *results, json_t *header) {
    string_list warnings = {0};
    LIST_EACH (warning, &triage->campaign.warnings)
        LIST_ADD(&warnings, memory_string(*warning));
    size_t count = 0;
    LIST_EACH (result, results) {
        count += result->outcome.is_incomplete;
        triage->has_gaps |= result->outcome.was_unguarded;
    }
    if (count && !triage->shard)
        LIST_ADD(&warnings,
                 memory_format("%zu input%s passed with a part of the execution not guarded", count,
                               plural(count)));
    if (warnings.count)
        json_set_paths(header, "warnings", warnings.items);
    strings_free(&warnings);
}

enum triage_result triage_run(struct triage *triage) {
    const struct target *target = triage->target;
    struct ledger ledger = {0};
    result_list results = {0};
    struct batch batch = {.target = triage->target, .jobs = triage->request.jobs};
    batch.note_edges = ledger_note_edges;
    batch.context = &ledger;
    describe(triage, &ledger);
    enum triage_result status = TRIAGE_FAILED;
    if (gather(triage, &results, ledger.header) && batch_run(&batch, &results) &&
        may_replace_results(triage, &results)) {
        ledger_add_results(&ledger, &results, target, triage->shard ? LEDGER_SHARD : LEDGER_INPUTS);
        bool has_strays = triage->log && warn_of_stray_crashes(triage, &ledger);
        add_warnings(triage, &results, ledger.header);
        triage->gate.has_read_nothing = !batch_has_read_any(&results);
        status = conclude(triage, &ledger);
        status = status == TRIAGE_CLEAN && has_strays ? TRIAGE_FOUND : status;
    }
    outcome_free_results(&results);
    ledger_free(&ledger);
    return status;
}

enum triage_result triage_merge(struct triage *triage) {
    struct ledger ledger = {0};
    enum triage_result status =
        shards_merge(&ledger, triage->paths.items[0]) && gate_can_judge(&triage->gate, &ledger)
            ? conclude(triage, &ledger)
            : TRIAGE_FAILED;
    ledger_free(&ledger);
    return status;
}

void triage_free(struct triage *triage) {
    campaign_file_free(&triage->campaign);
    strings_free(&triage->paths);
    gate_free(&triage->gate);
    free(triage->folder);
    free(triage->coverage_build);
}
