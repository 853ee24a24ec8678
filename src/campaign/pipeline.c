// The one way from inputs that have run to a command's result.
#include "campaign/pipeline.h"

#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/outputs.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "campaign/afl_folder.h"
#include "campaign/evidence.h"
#include "defects/match.h"
#include "grow/summary.h"
#include "report/defects_text.h"
#include "report/failures.h"
#include "report/github.h"
#include "report/harm.h"
#include "report/junit.h"
#include "run/batch.h"
#include "run/replay_line.h"

static bool prepare_output(const char **path) {
    if (!files_can_create(*path))
        return false;
    FREED char *absolute = *path && !files_is_stdout(*path) ? files_absolute(*path) : NULL;
    *path = absolute ? memory_intern(absolute) : *path;
    return true;
}

static bool read_baseline(struct known *baseline, const char *path) {
    defect_list defects = {0};
    bool is_read = failures_read(path, &defects, baseline);
    defects_free(&defects);
    return is_read;
}

static bool read_if_there(struct known *known, const char *path) {
    return !path || files_is_stdout(path) || !files_size(path, &(uint64_t){0}) ||
           known_read(known, path);
}

bool pipeline_open(struct pipeline *pipeline, const struct pipeline_request *request,
                   const struct target *target) {
    const char *written = request->write_known;
    pipeline->request = *request;
    pipeline->target = target;
    pipeline->gate.is_on = request->known || request->baseline;
    pipeline->out = files_is_stdout(request->junit) || files_is_stdout(written) ||
                            files_is_stdout(request->json)
                        ? stderr
                        : stdout;
    github_stop_commands(pipeline->out);
    struct known earlier = {0};
    bool is_open =
        outputs_spare(written) &&
        (!request->known || known_read(&pipeline->gate.known, request->known)) &&
        (!request->baseline || read_baseline(&pipeline->gate.baseline, request->baseline)) &&
        read_if_there(&earlier, written) && prepare_output(&pipeline->request.write_known) &&
        prepare_output(&pipeline->request.junit) && files_can_create(request->json);
    known_free(&earlier);
    return is_open;
}

static void make_findings(const struct target *target, struct result *result) {
    finding_make_all(result, &target->budget.settings);
    for (struct finding *finding = result->finding; finding; finding = finding->next)
        finding->found_ms = afl_folder_time_of(result->path);
}

void pipeline_describe(const struct pipeline *pipeline, struct finding *finding) {
    char start[FINDING_START_MAX];
    if (!finding->replay && pipeline->target)
        finding->replay = replay_line_for(pipeline->target, finding->path);
    if (!finding->builds && pipeline->target)
        evidence_gather(pipeline->target, finding);
    if (!finding->start)
        finding->start = quote_hex(start, files_read_start(finding->path, start, sizeof start));
}

void pipeline_judge(struct pipeline *pipeline) {
    finding_list findings = {0};
    LIST_EACH (result, &pipeline->results) {
        if (!result->finding && pipeline->target)
            make_findings(pipeline->target, result);
        for (struct finding *finding = result->finding; finding; finding = finding->next)
            LIST_ADD(&findings, finding);
    }
    match_join_growths(&findings);
    pipeline->defects = defects_group(&findings);
    gate_judge(&pipeline->gate, &pipeline->defects);
    LIST_EACH (defect, &pipeline->defects) {
        harm_find_worst(defect);
        pipeline_describe(pipeline, defect->shown);
        pipeline_describe(pipeline, defect->worst);
        for (size_t i = 0; i < defect->inputs.count && !defect->shown->growth; i++)
            defect->shown->growth = summary_saved_beside(defect->inputs.items[i]);
    }
}

void pipeline_cannot_judge(struct pipeline *pipeline, const char *what, const char *reason) {
    LIST_ADD(&pipeline->results,
             {memory_string(what), .outcome = {.unjudged = memory_intern(reason)}});
}

// Adds the marks of the inputs that have passed. Only a known defect that didn't show needs them.
static void mark_passes(struct pipeline *pipeline) {
    LIST_EACH (result, &pipeline->results) {
        uint64_t hash = HASH_START;
        if (!pipeline->gate.unseen.count || !pipeline->target || result->finding ||
            !outcome_has_passed(&result->outcome))
            continue;
        if (result->growth)
            LIST_ADD(&pipeline->passed, result->growth->mark);
        else if (files_exists("%s", result->path) && files_hash(result->path, &hash))
            LIST_ADD(&pipeline->passed, hash_id(hash));
    }
}

static bool is_fixed(const struct pipeline *pipeline, const struct known_entry *entry) {
    LIST_EACH (mark, &entry->marks)
        LIST_EACH (passed, &pipeline->passed)
            if (!strncmp(*mark, *passed, MARK_INPUT_DIGITS))
                return true;
    return false;
}

static void print_unseen(const struct pipeline *pipeline, bool are_fixed) {
    string_list titles = {0};
    LIST_EACH (entry, &pipeline->gate.unseen)
        if (is_fixed(pipeline, *entry) == are_fixed)
            LIST_ADD(&titles, known_title(*entry));
    size_t count = titles.count;
    if (count && are_fixed)
        fprintf(pipeline->out,
                "Good news: %zu known defect%s fixed, as an input that showed %s now passes:\n",
                count, count == 1 ? " is" : "s are", count == 1 ? "it" : "each");
    else if (count)
        fprintf(pipeline->out,
                "%zu known defect%s did not show, but no input that used to show %s has passed:\n",
                count, plural(count), count == 1 ? "it" : "them");
    LIST_EACH (title, &titles)
        fprintf(pipeline->out, "    %s\n", *title);
    strings_free(&titles);
}

void pipeline_print_defects(struct pipeline *pipeline) {
    const struct gate *gate = &pipeline->gate;
    FILE *out = pipeline->out;
    size_t count = pipeline->defects.count;
    defects_text_print(out, &pipeline->defects);
    mark_passes(pipeline);
    print_unseen(pipeline, true);
    print_unseen(pipeline, false);
    if (gate->is_on)
        fprintf(out, "%zu defect%s: %zu new, %zu known\n", count, plural(count), gate->new_count,
                count - gate->new_count);
    else if (count)
        fprintf(out, "%zu defect%s\n", count, plural(count));
}

static void mention_changes(const struct pipeline *pipeline) {
    size_t moved = 0;
    size_t by_names = 0;
    size_t no_order = 0;
    LIST_EACH (defect, &pipeline->defects) {
        moved += defect->standing == DEFECT_MOVED;
        no_order += defect->standing == DEFECT_NO_ORDER;
        by_names += defect->standing == DEFECT_BY_NAMES;
    }
    if (moved)
        inform("%zu known defect%s recognised only by the inputs that showed %s; --write-known "
               "brings %s up to date",
               moved, moved == 1 ? " has moved, and was" : "s have moved, and were",
               moved == 1 ? "it" : "them", pipeline->request.known);
    if (no_order)
        inform("%zu known defect%s no exponent, so a worse or a second growth in %s pattern would "
               "pass; --write-known adds it",
               no_order, no_order == 1 ? " has" : "s have", no_order == 1 ? "its" : "their");
    if (by_names)
        inform("the code of %zu known defect%s has changed, so only the functions' names were "
               "compared; --write-known brings %s up to date",
               by_names, plural(by_names), pipeline->request.known);
}

static bool save_junit(struct pipeline *pipeline) {
    pipeline->has_saved_junit = true;
    struct files_output output;
    if (!pipeline->request.junit || !files_create(&output, pipeline->request.junit))
        return !pipeline->request.junit;
    const struct target *target = pipeline->target;
    const char *program = pipeline->program           ? pipeline->program
                          : target && target->command ? files_base_name(target->command[0])
                                                      : "";
    if (pipeline->has_test_for_each_input)
        junit_write_inputs(output.file, program, &pipeline->results, &target->budget.settings);
    else
        junit_write_defects(output.file, program, &pipeline->defects, &pipeline->results);
    return files_commit(&output);
}

static bool write_known(struct pipeline *pipeline, struct known *known) {
    const char *path = pipeline->request.write_known;
    struct memory_stream stream;
    size_t added = known_write(memory_open(&stream), known, &pipeline->defects);
    FREED char *text = memory_close(&stream);
    if (stream.length > KNOWN_FILE_MAX)
        return fail(
            "%s would have more than 1 MiB, so it is left as it is; write it from fewer inputs",
            path);
    if (!files_write(path, text, stream.length))
        return false;
    size_t renewed = 0;
    LIST_EACH (entry, &known->entries)
        renewed += entry->match == MATCH_NAMES && entry->place.items->pin.is_set;
    inform("%zu defect%s added to %s", added, plural(added), path);
    if (renewed)
        tell("%zu line%s of %s had matched by names only, and got new pins; check that each still "
             "means the same defect",
             renewed, plural(renewed), path);
    return true;
}

// The file is read only now, and under a lock, so that nothing is lost that was added meanwhile.
static bool update_known(struct pipeline *pipeline) {
    const char *path = pipeline->request.write_known;
    if (!path)
        return true;
    bool is_file =
        !files_is_stdout(path) && (!files_exists("%s", path) || files_size(path, &(uint64_t){0}));
    int lock = is_file ? files_lock(path) : -1;
    struct known known = {0};
    bool is_written =
        (!is_file || lock >= 0) && read_if_there(&known, path) && write_known(pipeline, &known);
    known_free(&known);
    close(lock);
    return is_written;
}

enum status pipeline_finish(struct pipeline *pipeline, bool is_saved) {
    if (pipeline->request.baseline)
        fprintf(pipeline->out, "%zu not in the baseline\n", pipeline->gate.new_count);
    fflush(pipeline->out);
    if (!pipeline->request.write_known)
        mention_changes(pipeline);
    bool is_judged = batch_is_judged(&pipeline->results);
    size_t count = pipeline->gate.new_count;
    enum status status = !is_saved || !update_known(pipeline) || !save_junit(pipeline)
                             ? STATUS_FAILED
                         : count     ? STATUS_FOUND
                         : is_judged ? STATUS_CLEAN
                                     : STATUS_FAILED;
    FREED char *verdict =
        count ? memory_format("%zu new defect%s", count, plural(count))
              : memory_string(status == STATUS_CLEAN ? "no new defect"
                                                     : "no verdict; the log says why");
    github_report(pipeline->out, &pipeline->defects, verdict);
    return status;
}

// An earlier run's JUnit must not be taken for this one's.
static void save_failure(struct pipeline *pipeline) {
    const char *reason = fail_last_message();
    struct pipeline failed = {.request = pipeline->request, .target = pipeline->target};
    pipeline_cannot_judge(&failed, "the run",
                          reason && !interrupt_signal() ? reason : "it was interrupted");
    save_junit(&failed);
    outcome_free_results(&failed.results);
}

void pipeline_free(struct pipeline *pipeline) {
    if (pipeline->out)
        github_resume_commands(pipeline->out);
    if (!pipeline->has_saved_junit && junit_may_replace(pipeline->request.junit))
        save_failure(pipeline);
    // Findings that were never judged belong to no defect.
    LIST_EACH (result, &pipeline->results)
        if (result->finding && !result->finding->defect)
            finding_free_all(result->finding);
    defects_free(&pipeline->defects);
    outcome_free_results(&pipeline->results);
    gate_free(&pipeline->gate);
    free(pipeline->passed.items);
}
