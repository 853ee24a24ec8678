// Defects as the terminal shows them.
#include "campaign/failures_text.h"

#include <inttypes.h>

#include "base/period.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "binary/names.h"
#include "campaign/failures.h"

char *failures_text_of_frame(const json_t *frame) {
    const char *file = json_get_text(frame, "fileName");
    uint64_t line = json_get_amount(frame, "lineNumber");
    FREED char *name = names_without_templates(json_get_text(frame, "methodName"));
    FREED char *text = line ? memory_format("%s (%s:%" PRIu64 ")", name, file, line)
                            : memory_format("%s (%s)", name,
                                            *file ? file : json_get_text(frame, "declaringClass"));
    return quote_printable(text);
}

static void print_field(FILE *out, const char *title, const char *text) {
    FREED char *printable = quote_printable(text);
    fprintf(out, "    %-9s %s\n", title, printable);
}

static void print_growth(FILE *out, const json_t *growth) {
    static const char *const fields[][2] = {{"pattern:", "pattern"},   {"growth:", "summary"},
                                            {"measured:", "measured"}, {"budget:", "budget"},
                                            {"hot:", "hotFunction"},   {"saved:", "patternFile"}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (*json_get_text(growth, fields[i][1]))
            print_field(out, fields[i][0], json_get_text(growth, fields[i][1]));
}

static void print_details(FILE *out, const json_t *failure) {
    const json_t *growth = json_object_get(failure, "growth");
    print_growth(out, growth);
    if (!json_equal(json_object_get(growth, "summary"), json_object_get(failure, "firstMessage")))
        print_field(out, "message:", json_get_text(failure, "firstMessage"));
    size_t depth;
    json_t *frame;
    json_array_foreach (json_object_get(json_object_get(failure, "failure"), "trace"), depth,
                        frame) {
        FREED char *text = failures_text_of_frame(frame);
        print_field(out, depth ? "" : "in:", text);
    }
    static const char *const fields[][2] = {{"place:", "place"},
                                            {"note:", "doubt"},
                                            {"note:", "hint"},
                                            {"comment:", "comment"},
                                            {"replay:", "replay"}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (*json_get_text(failure, fields[i][1]))
            print_field(out, fields[i][0], json_get_text(failure, fields[i][1]));
}

char *failures_text_of_details(const json_t *failure) {
    struct memory_stream stream;
    print_details(memory_open(&stream), failure);
    return memory_close(&stream);
}

void failures_text_print(FILE *out, const json_t *failures) {
    if (json_array_size(failures))
        fprintf(out, "%-12s  %-26s %6s %9s %8s\n", "DEFECT", "TYPE", "INPUTS", "SMALLEST", "FIRST");
    size_t i;
    json_t *failure;
    json_array_foreach (failures, i, failure) {
        const json_t *is_new = json_object_get(failure, "new");
        FREED char *id = quote_printable(json_get_text(failure, "id"));
        FREED char *type = quote_printable(failures_type_of(failure));
        fprintf(out, "%s%-12s  %-26s%s %6zu %9" PRIu64 " %8s%s\n",
                terminal_colour(out, json_is_false(is_new) ? TERMINAL_BOLD : TERMINAL_RED), id,
                type, terminal_colour(out, TERMINAL_PLAIN),
                json_array_size(json_object_get(failure, "inducingInputs")),
                json_get_amount(failure, "smallestSize"),
                period_format(json_get_amount(failure, "firstTime")).text,
                !is_new                ? ""
                : json_is_true(is_new) ? "  new"
                : json_object_get(failure, "comment")
                    ? (json_object_get(failure, "byNames") ? "  known, by names only" : "  known")
                    : "  in the baseline");
        if (!terminal_is_quiet() || !json_is_false(is_new))
            print_details(out, failure);
        else if (*json_get_text(failure, "doubt"))
            print_field(out, "note:", json_get_text(failure, "doubt"));
        fputc('\n', out);
    }
}
