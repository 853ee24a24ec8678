// JUnit XML.
#include "report/junit.h"

#include <string.h>

#include "base/files.h"
#include "base/quote.h"
#include "core/units.h"
#include "report/defects_text.h"
#include "report/outcome_text.h"

#define OPENING \
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"fuzzbudget "

struct test {
    const char *name;
    uint64_t time_ns;
    const struct finding *finding; // NULL for a pass
    const struct outcome *outcome; // if the report is to be the library's message; or NULL
    const char *error;             // why it couldn't be judged; or NULL
};
typedef LIST(struct test) test_list;

static void write_skipped(FILE *out, const struct finding *finding) {
    const char *comment = finding->defect->comment ? finding->defect->comment : "";
    FREED char *text = memory_format("known defect %s%s%s%s", finding->id,
                                     finding->doubt ? ", which may be several" : "",
                                     *comment ? ": " : "", comment);
    FREED char *message = quote_markup(text);
    fprintf(out, "<skipped message=\"%s\"/>", message);
}

static void write_failure(FILE *out, const struct test *test, const struct settings *settings) {
    const struct finding *finding = test->finding;
    struct memory_stream stream;
    FREED char *title = defects_text_title(finding);
    memory_open(&stream);
    if (test->outcome) {
        outcome_print(stream.file, test->outcome, settings);
        fprintf(stream.file, "defect %s: %s\n", finding->id, title);
    } else {
        defects_text_print_details(stream.file, finding->defect);
    }
    FREED char *text = memory_close(&stream);
    FREED char *type = quote_markup(finding->type);
    FREED char *message = quote_markup(finding->message);
    FREED char *report = quote_markup(text);
    fprintf(out, "<failure type=\"%s\" message=\"%s\">%s</failure>", type, message, report);
}

// It frees the list.
static void write_tests(FILE *out, const char *program, test_list *tests,
                        const struct settings *settings) {
    size_t failed = 0;
    size_t skipped = 0;
    size_t errors = 0;
    LIST_EACH (test, tests) {
        *(test->finding && test->finding->is_known ? &skipped : &failed) += test->finding != NULL;
        errors += test->error != NULL;
    }
    FREED char *class = quote_markup(program);
    fprintf(out, OPENING "%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
            class, tests->count, failed, errors, skipped);
    LIST_EACH (test, tests) {
        FREED char *name = quote_markup(test->name);
        fprintf(out, "<testcase classname=\"%s\" name=\"%s\" time=\"%.6f\">", class, name,
                (double)test->time_ns / UNITS_SECOND);
        if (test->finding && test->finding->is_known)
            write_skipped(out, test->finding);
        else if (test->finding)
            write_failure(out, test, settings);
        FREED char *error = test->error ? quote_markup(test->error) : NULL;
        if (error)
            fprintf(out, "<error type=\"" OUTCOME_UNJUDGED "\" message=\"%s\"/>", error);
        fputs("</testcase>\n", out);
    }
    fputs("</testsuite>\n</testsuites>\n", out);
    free(tests->items);
}

bool junit_may_replace(const char *path) {
    char start[sizeof OPENING] = "";
    return path && (files_is_stdout(path) || !files_read_start(path, start, sizeof start - 1) ||
                    !strcmp(start, OPENING));
}

void junit_write_inputs(FILE *out, const char *program, const result_list *results,
                        const struct settings *settings) {
    test_list tests = {0};
    LIST_EACH (result, results) {
        const struct outcome *outcome = &result->outcome;
        const struct finding *finding = finding_foremost(result, &outcome);
        LIST_ADD(&tests, {result->path, result->outcome.used[RESOURCE_TIME], finding,
                          finding && !finding->growth ? outcome : NULL, result->outcome.unjudged});
    }
    write_tests(out, program, &tests, settings);
}

void junit_write_defects(FILE *out, const char *program, const defect_list *defects,
                         const result_list *results) {
    test_list tests = {0};
    LIST_EACH (defect, defects) {
        FREED char *title = defects_text_title(defect->shown);
        FREED char *name = memory_format("defect %s: %s", defect->shown->id, title);
        LIST_ADD(&tests, {memory_intern(name), defect->shown->used[RESOURCE_TIME], defect->shown,
                          NULL, NULL});
    }
    LIST_EACH (result, results)
        if (result->outcome.unjudged)
            LIST_ADD(&tests, {.name = result->path, .error = result->outcome.unjudged});
    if (!outcome_count_unjudged(results))
        LIST_ADD(&tests, {.name = "the other inputs"});
    write_tests(out, program, &tests, NULL);
}
