// One execution's outcome, in words and in JSON.
#include "report/outcome_text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>

#include "base/files.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "binary/names.h"
#include "core/budget.h"
#include "core/message.h"
#include "core/units.h"
#include "report/failures.h"
#include "run/script.h"

#define SITES_SHOWN 4

char *outcome_text_of_place(const struct symbol *symbol, const struct source_line *line,
                            bool short_paths) {
    const char *path = line->file          ? line->file
                       : symbol->module[0] ? symbol->module
                                           : "<unknown module>";
    path = short_paths ? files_base_name(path) : path;
    FREED char *where = line->file ? memory_format("%s:%u", path, line->line)
                                   : memory_format("(%s+0x%" PRIx64 ")", path, symbol->offset);
    FREED char *name = line->function ? names_without_templates(line->function) : NULL;
    FREED char *place = name ? memory_format("in %s %s", name, where) : memory_string(where);
    return quote_printable(place);
}

// The address is the module's own, which is the same in every run.
static void print_trace(FILE *out, const struct trace *trace) {
    unsigned number = 0;
    LIST_EACH (frame, &trace->frames)
        LIST_EACH (line, &(*frame)->lines) {
            FREED char *place = outcome_text_of_place(*frame, line, false);
            fprintf(out, "    #%u 0x%" PRIx64 " %s\n", number++,
                    (*frame)->script_name ? 0 : (*frame)->offset, place);
        }
    char buffer[64];
    struct text text = TEXT_IN(buffer);
    message_add_recursion(&text, trace->repeats);
    fputs(buffer, out);
}

// A site isn't printed as numbered frames, because other tools that read a report expect only one
// stack in it.
static void print_site(FILE *out, const struct site *site) {
    FREED char *callers = calls_text(&site->trace);
    fprintf(out, "  %12s  %s\n", units_size(site->bytes).text, callers);
}

// The frames are numbered as print_trace numbers them.
static void print_cycle(FILE *out, const struct trace *trace) {
    struct cycle cycle = calls_cycle(trace);
    char buffer[8192];
    struct text text = TEXT_IN(buffer);
    message_add_cycle(&text, &trace->recursion, cycle.calls.items, cycle.calls.count);
    fprintf(out, "%s%s", buffer, text.truncated ? "\n" : "");
    free(cycle.calls.items);
}

void outcome_print(FILE *out, const struct outcome *outcome, const struct settings *settings) {
    const struct evidence *evidence = outcome->evidence;
    bool is_budget = outcome_breaks_budget(outcome);
    char buffer[4096];
    struct text text = TEXT_IN(buffer);
    FREED char *headline = outcome_headline(outcome, settings);
    if (is_budget)
        message_add_head(&text, &evidence->finding, &evidence->input, settings);
    else
        text_format(&text, "ERROR: fuzzbudget: %s\n", headline);
    int first_line = (int)strcspn(buffer, "\n");
    fprintf(out, "%s%.*s%s%s", terminal_colour(out, TERMINAL_RED), first_line, buffer,
            terminal_colour(out, TERMINAL_PLAIN), buffer + first_line);
    if (outcome->verdict == VERDICT_BYTES && outcome->was_traced)
        fputs("  note:    " OUTCOME_TRACED_NOTE "\n", out);
    if (outcome->verdict == VERDICT_HANG)
        fputs("  limit:   --hang-after changes it, or turns it off with none\n", out);
    if (outcome->verdict == VERDICT_CRASH && evidence && evidence->signal &&
        WIFEXITED(outcome->status))
        fprintf(out, "  where:   in a child process; the command itself exited with status %d\n",
                WEXITSTATUS(outcome->status));
    if (script_gap(outcome))
        fprintf(out, "  note:    the frames are native, because %s\n", script_gap(outcome));
    if (evidence)
        print_trace(out, &evidence->trace);
    if (outcome_is_too_deep(outcome))
        print_cycle(out, &evidence->trace);
    if (evidence && evidence->sites.count)
        fputs("\n  where the bytes went (sampled):\n", out);
    for (size_t i = 0; evidence && i < budget_min(evidence->sites.count, SITES_SHOWN); i++)
        print_site(out, &evidence->sites.items[i]);
    text = TEXT_IN(buffer);
    if (is_budget)
        message_add_tail(&text, &evidence->finding, settings);
    else
        text_format(&text, "\nSUMMARY: fuzzbudget: %s\n", outcome_type(outcome));
    fputs(buffer, out);
}

json_t *outcome_json_of_trace(const struct trace *trace) {
    frame_list frames = frame_list_all(trace);
    json_t *stack = failures_json_of_stack(&frames);
    free(frames.items);
    return stack;
}

json_t *outcome_json(const char *path, const struct outcome *outcome,
                     const struct settings *settings) {
    json_t *object = json_object();
    if (path)
        json_set_path(object, "path", path);
    json_object_set_new(object, "verdict", json_string(outcome_label(outcome)));
    json_set_limit(object, "size", outcome->size_is_known ? outcome->size : BUDGET_NONE);
    json_set_usage(object, JSON_OWN_STYLE, outcome->used, outcome->allowed);
    json_set_amount(object, "resident_bytes", outcome->resident_peak);
    json_object_set_new(object, "share", json_real(outcome_share(outcome)));
    bool exited = WIFEXITED(outcome->status);
    json_object_set_new(object, "exit_status",
                        exited ? json_integer(WEXITSTATUS(outcome->status)) : json_null());
    json_object_set_new(object, "signal",
                        exited ? json_null() : json_integer(WTERMSIG(outcome->status)));
    if (outcome->was_near_miss)
        json_object_set_new(object, "near_miss", json_true());
    if (outcome->was_traced)
        json_object_set_new(object, "traced", json_true());
    if (outcome->is_incomplete)
        json_object_set_new(object, "incomplete", json_true());
    if (outcome->unjudged)
        json_object_set_new(object, "message", json_text(outcome->unjudged));
    if (outcome->verdict == VERDICT_OK)
        return object;
    FREED char *headline = outcome_headline(outcome, settings);
    json_object_set_new(object, "type", json_text(outcome_type(outcome)));
    json_object_set_new(object, "message", json_text(headline));
    if (!outcome->evidence)
        return object;
    json_object_set_new(object, "stack", outcome_json_of_trace(&outcome->evidence->trace));
    if (outcome_is_too_deep(outcome)) {
        struct cycle cycle = calls_cycle(&outcome->evidence->trace);
        json_object_set_new(object, "recursion", failures_json_of_cycle(&cycle));
        free(cycle.calls.items);
    }
    json_t *sites = json_array();
    for (size_t i = 0; i < budget_min(outcome->evidence->sites.count, SITES_SHOWN); i++) {
        const struct site *site = &outcome->evidence->sites.items[i];
        json_t *entry = json_pack("{so}", "stack", outcome_json_of_trace(&site->trace));
        json_set_amount(entry, "bytes", site->bytes);
        json_array_append_new(sites, entry);
    }
    json_object_set_new(object, "sites", sites);
    return object;
}
