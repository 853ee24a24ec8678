// JUnit XML.
#include "report/junit.h"

#include "base/quote.h"
#include "core/units.h"
#include "report/defects_text.h"
#include "report/outcome_text.h"

struct test {
    const char *name;
    uint64_t time_ns;
    const struct finding *finding; // NULL for a pass
    const struct outcome *outcome; // if the report is to be the library's message; or NULL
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
    LIST_EACH (test, tests)
        *(test->finding && test->finding->is_known ? &skipped : &failed) += test->finding != NULL;
    FREED char *class = quote_markup(program);
    fprintf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"fuzzbudget "
        "%s\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n",
        class, tests->count, failed, skipped);
    LIST_EACH (test, tests) {
        FREED char *name = quote_markup(test->name);
        fprintf(out, "<testcase classname=\"%s\" name=\"%s\" time=\"%.6f\">", class, name,
                (double)test->time_ns / UNITS_SECOND);
        if (test->finding && test->finding->is_known)
            write_skipped(out, test->finding);
        else if (test->finding)
            write_failure(out, test, settings);
        fputs("</testcase>\n", out);
    }
    fputs("</testsuite>\n</testsuites>\n", out);
    free(tests->items);
}

void junit_write_inputs(FILE *out, const char *program, const result_list *results,
                        const struct settings *settings) {
    test_list tests = {0};
    LIST_EACH (result, results) {
        const struct outcome *outcome = &result->outcome;
        const struct finding *finding = finding_foremost(result, &outcome);
        LIST_ADD(&tests, {result->path, result->outcome.used[RESOURCE_TIME], finding,
                          finding && !finding->growth ? outcome : NULL});
    }
    write_tests(out, program, &tests, settings);
}

void junit_write_defects(FILE *out, const char *program, const defect_list *defects) {
    test_list tests = {0};
    LIST_EACH (defect, defects) {
        FREED char *title = defects_text_title(defect->shown);
        FREED char *name = memory_format("defect %s: %s", defect->shown->id, title);
        LIST_ADD(&tests,
                 {memory_intern(name), defect->shown->used[RESOURCE_TIME], defect->shown, NULL});
    }
    LIST_ADD(&tests, {.name = "the other inputs"});
    write_tests(out, program, &tests, NULL);
}
