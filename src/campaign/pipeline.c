// The one way from inputs that have run to a command's result.
#include "campaign/pipeline.h"

#include "base/fail.h"
#include "base/files.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "campaign/afl_folder.h"
#include "grow/summary.h"
#include "report/defects_text.h"
#include "report/failures.h"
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

static bool spares(const char *output, const char *input) {
    return !output || !input || !files_are_same(output, input) ||
           fail("--junit would overwrite %s; name another file", input);
}

static bool read_baseline(struct known *baseline, const char *path) {
    defect_list defects = {0};
    bool is_read = failures_read(path, &defects, baseline);
    defects_free(&defects);
    return is_read;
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
    return (!request->known || known_read(&pipeline->gate.known, request->known)) &&
           (!request->baseline || read_baseline(&pipeline->gate.baseline, request->baseline)) &&
           (!written || files_is_stdout(written) || !files_size(written, &(uint64_t){0}) ||
            known_read(&pipeline->written, written)) &&
           spares(request->junit, request->known) && spares(request->junit, request->baseline) &&
           spares(request->junit, written) && prepare_output(&pipeline->request.write_known) &&
           prepare_output(&pipeline->request.junit) && files_can_create(request->json);
}

static void make_findings(const struct target *target, struct result *result) {
    struct finding **next = &result->finding;
    for (const struct outcome *outcome = &result->outcome;
         outcome && outcome->verdict != VERDICT_OK;
         outcome = outcome->next, next = &(*next)->next) {
        *next = finding_of(outcome, &target->budget.settings);
        finding_set_input(*next, result->path);
        (*next)->found_ms = afl_folder_time_of(result->path);
    }
}

void pipeline_describe(const struct pipeline *pipeline, struct finding *finding) {
    char start[FINDING_START_MAX];
    if (!finding->replay && pipeline->target)
        finding->replay = replay_line_for(pipeline->target, finding->path);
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
    pipeline->defects = defects_group(&findings);
    gate_judge(&pipeline->gate, &pipeline->defects);
    LIST_EACH (defect, &pipeline->defects) {
        pipeline_describe(pipeline, defect->shown);
        for (size_t i = 0; i < defect->inputs.count && !defect->shown->growth; i++)
            defect->shown->growth = summary_saved_beside(defect->inputs.items[i]);
    }
}

void pipeline_print_defects(const struct pipeline *pipeline) {
    const struct gate *gate = &pipeline->gate;
    FILE *out = pipeline->out;
    size_t count = pipeline->defects.count;
    size_t unseen = gate->unseen.count;
    defects_text_print(out, &pipeline->defects);
    if (unseen && pipeline->target && !batch_has_read_any(&pipeline->results))
        fprintf(out, "%zu known defect%s could not show, as the command never read its input:\n",
                unseen, plural(unseen));
    else if (unseen)
        fprintf(out, "Good news: %zu known defect%s did not show with these inputs:\n", unseen,
                plural(unseen));
    LIST_EACH (title, &gate->unseen)
        fprintf(out, "    %s\n", *title);
    if (gate->is_on)
        fprintf(out, "%zu defect%s: %zu new, %zu known\n", count, plural(count), gate->new_count,
                count - gate->new_count);
    else if (count)
        fprintf(out, "%zu defect%s\n", count, plural(count));
}

static void mention_changes(const struct pipeline *pipeline) {
    size_t moved = 0;
    size_t by_names = 0;
    LIST_EACH (defect, &pipeline->defects) {
        moved += defect->standing == DEFECT_MOVED;
        by_names += defect->standing == DEFECT_BY_NAMES;
    }
    if (moved)
        inform("%zu known defect%s recognised only by the inputs that showed %s; --write-known "
               "brings %s up to date",
               moved, moved == 1 ? " has moved, and was" : "s have moved, and were",
               moved == 1 ? "it" : "them", pipeline->request.known);
    if (by_names)
        inform("the code of %zu known defect%s has changed, so only the functions' names were "
               "compared; --write-known brings %s up to date",
               by_names, plural(by_names), pipeline->request.known);
}

static bool save_junit(const struct pipeline *pipeline) {
    struct files_output output;
    if (!pipeline->request.junit || !files_create(&output, pipeline->request.junit))
        return !pipeline->request.junit;
    const struct target *target = pipeline->target;
    const char *program =
        pipeline->program ? pipeline->program : files_base_name(target->command[0]);
    if (pipeline->has_test_for_each_input)
        junit_write_inputs(output.file, program, &pipeline->results, &target->budget.settings);
    else
        junit_write_defects(output.file, program, &pipeline->defects);
    return files_commit(&output);
}

static bool write_known(struct pipeline *pipeline) {
    const char *path = pipeline->request.write_known;
    if (!path)
        return true;
    struct memory_stream stream;
    size_t added = known_write(memory_open(&stream), &pipeline->written, &pipeline->defects);
    FREED char *text = memory_close(&stream);
    if (stream.length > KNOWN_FILE_MAX)
        return fail(
            "%s would have more than 1 MiB, so it is left as it is; write it from fewer inputs",
            path);
    if (!files_write(path, text, stream.length))
        return false;
    size_t renewed = 0;
    LIST_EACH (entry, &pipeline->written.entries)
        renewed += entry->match == MATCH_NAMES && entry->place.items->pin.is_set;
    inform("%zu defect%s added to %s", added, plural(added), path);
    if (renewed)
        tell("%zu line%s of %s had matched by names only, and got new pins; check that each still "
             "means the same defect",
             renewed, plural(renewed), path);
    return true;
}

enum status pipeline_finish(struct pipeline *pipeline, bool is_saved) {
    if (pipeline->request.baseline)
        fprintf(pipeline->out, "%zu not in the baseline\n", pipeline->gate.new_count);
    fflush(pipeline->out);
    if (!pipeline->request.write_known)
        mention_changes(pipeline);
    return !is_saved || !save_junit(pipeline) || !write_known(pipeline) ? STATUS_FAILED
           : pipeline->gate.new_count                                   ? STATUS_FOUND
                                                                        : STATUS_CLEAN;
}

void pipeline_free(struct pipeline *pipeline) {
    // Findings that were never judged belong to no defect.
    LIST_EACH (result, &pipeline->results)
        for (struct finding *next, *finding = result->finding; finding && !finding->defect;
             finding = next) {
            next = finding->next;
            finding_free(finding);
        }
    defects_free(&pipeline->defects);
    outcome_free_results(&pipeline->results);
    gate_free(&pipeline->gate);
    known_free(&pipeline->written);
}
