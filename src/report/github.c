// Annotations and a step summary for GitHub Actions.
#include "report/github.h"

#include <string.h>
#include <sys/random.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/quote.h"
#include "core/budget.h"
#include "report/defects_text.h"
#include "report/harm.h"
#include "report/html.h"

#define ANNOTATIONS_MAX 10  // GitHub shows no more errors for a step
#define SUMMARY_ROWS_MAX 20 // with each at its longest, that is within GitHub's 1 MiB

static char *token;

static bool is_on(void) {
    const char *value = getenv("GITHUB_ACTIONS");
    return value && !strcmp(value, "true");
}

void github_stop_commands(FILE *out) {
    unsigned char random[16];
    if (!is_on() || token || getrandom(random, sizeof random, 0) != sizeof random)
        return;
    token = quote_hex(random, sizeof random);
    fprintf(out, "::stop-commands::%s\n", token);
    fflush(out);
}

void github_resume_commands(FILE *out) {
    if (token)
        fprintf(out, "::%s::\n", token);
    free(token);
    token = NULL;
}

static void write_escaped(FILE *out, const char *text, const char *special) {
    for (; *text; text++)
        fprintf(out, strchr(special, *text) ? "%%%02X" : "%c", *text);
}

// From the workspace, as a new string; or NULL if it is elsewhere.
static char *path_in_workspace(const struct frame *frame) {
    const char *workspace = getenv("GITHUB_WORKSPACE");
    FREED char *top = realpath(workspace ? workspace : ".", NULL);
    FREED char *path = frame->file && frame->line ? realpath(frame->file, NULL) : NULL;
    return top && path && strcmp(top, path) != 0 && files_is_within(path, top)
               ? memory_string(path + strlen(top) + (top[1] != '\0'))
               : NULL;
}

static char *details_of(const struct defect *defect) {
    struct memory_stream stream;
    defects_text_print_details(memory_open(&stream), defect);
    return memory_close(&stream);
}

// If the culprit is in a dependency, the annotation goes on the project's line that calls it.
static void annotate(FILE *out, const struct defect *defect) {
    const struct finding *finding = defect->shown;
    const struct frame *frame = &finding->culprit;
    FREED char *path = path_in_workspace(frame);
    for (size_t i = 0; !path && i < finding->stack.count; i++)
        path = path_in_workspace(frame = &finding->stack.items[i]);
    FREED char *headline = harm_headline(defect);
    FREED char *details = details_of(defect);
    fputs("::error ", out);
    if (path) {
        fputs("file=", out);
        write_escaped(out, path, "%\r\n:,");
        fprintf(out, ",line=%u,", frame->line);
    }
    fputs("title=", out);
    write_escaped(out, headline, "%\r\n:,");
    fputs("::", out);
    write_escaped(out, details, "%\r\n");
    fputc('\n', out);
}

// It is one block of HTML with no empty line, inside which Markdown means nothing.
static void summarise(FILE *out, const harm_ranking *ranking, const char *verdict) {
    html_write(out, "\n<h3>fuzzbudget: %s</h3>\n", verdict);
    if (ranking->count > 1)
        fputs("<p>" HARM_RULE "</p>\n", out);
    for (size_t i = 0; i < budget_min(ranking->count, SUMMARY_ROWS_MAX); i++) {
        const struct defect *defect = ranking->items[i];
        FREED char *headline = harm_headline(defect);
        FREED char *details = details_of(defect);
        html_write(out, "<details><summary>%s: <code>%s</code></summary><pre>",
                   defect_is_excused(defect) ? "Known" : "New", headline);
        char *rest = details;
        for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
            FREED char *cut = memory_format("%.1000s", line);
            html_write(out, "%s\n", cut);
        }
        fputs("</pre></details>\n", out);
    }
    if (ranking->count > SUMMARY_ROWS_MAX)
        html_write(out, "<p>%zu more are in the log.</p>\n", ranking->count - SUMMARY_ROWS_MAX);
    fputc('\n', out);
}

void github_report(FILE *out, const defect_list *defects, const char *verdict) {
    if (!is_on())
        return;
    github_resume_commands(out);
    harm_ranking ranking = harm_rank(defects);
    unsigned count = 0;
    LIST_EACH (defect, &ranking)
        if (!defect_is_excused(*defect) && count++ < ANNOTATIONS_MAX)
            annotate(out, *defect);
    const char *path = getenv("GITHUB_STEP_SUMMARY");
    FILE *summary = path && *path ? fopen(path, "ae") : NULL;
    if (summary)
        summarise(summary, &ranking, verdict);
    if (path && *path && (!summary || fclose(summary) != 0))
        tell("warning: the step summary can't be written to %s", path);
    free(ranking.items);
}
