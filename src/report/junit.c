// JUnit XML.
#include "report/junit.h"

#include "base/quote.h"
#include "core/units.h"

static bool is_known(const json_t *defect) {
    return json_is_false(json_object_get(defect, "new"));
}

void junit_begin(FILE *out, const char *program, size_t case_count, const json_t *const *defects,
                 size_t defect_count) {
    size_t failed = 0;
    size_t skipped = 0;
    for (size_t i = 0; i < defect_count; i++) {
        failed += defects[i] && !is_known(defects[i]);
        skipped += is_known(defects[i]);
    }
    FREED char *name = quote_markup(program);
    fprintf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"fuzzbudget "
        "%s\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n",
        name, case_count, failed, skipped);
}

static void write_skipped(FILE *out, const json_t *defect) {
    const char *comment = json_get_text(defect, "comment");
    const char *doubt = json_get_text(defect, "doubt");
    FREED char *text =
        memory_format("known defect %s%s%s%s", json_get_text(defect, "id"),
                      *doubt ? ", which may be several" : "", *comment ? ": " : "", comment);
    FREED char *message = quote_markup(text);
    fprintf(out, "<skipped message=\"%s\"/>", message);
}

static void write_failure(FILE *out, const struct junit_case *test) {
    FREED char *type = quote_markup(test->type);
    FREED char *message = quote_markup(test->message);
    FREED char *report = quote_markup(test->report);
    fprintf(out, "<failure type=\"%s\" message=\"%s\">%s</failure>", type, message, report);
}

void junit_write_case(FILE *out, const char *program, const struct junit_case *test) {
    FREED char *class = quote_markup(program);
    FREED char *name = quote_markup(test->name);
    fprintf(out, "<testcase classname=\"%s\" name=\"%s\" time=\"%.6f\">", class, name,
            (double)test->time_ns / UNITS_SECOND);
    if (is_known(test->defect))
        write_skipped(out, test->defect);
    else if (test->defect)
        write_failure(out, test);
    fputs("</testcase>\n", out);
}

void junit_end(FILE *out) {
    fputs("</testsuite>\n</testsuites>\n", out);
}
