// A card for each defect.
#include "report/cards.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/period.h"
#include "base/quote.h"
#include "binary/names.h"
#include "campaign/failures.h"
#include "campaign/failures_text.h"
#include "core/budget.h"
#include "report/charts.h"
#include "report/html.h"

#define HEX_BYTES_MAX 256
#define FRAMES_MAX 16

// RESOURCES for a crash or a hang.
static enum resource resource_of(const json_t *failure) {
    enum resource kind = 0;
    while (kind < RESOURCES && strcmp(failures_type_of(failure), resources[kind].type) != 0)
        kind++;
    return kind;
}

// How many times its budget it used. A crash or a hang is worse than any.
static double badness(const json_t *failure) {
    enum resource kind = resource_of(failure);
    uint64_t used[RESOURCES];
    uint64_t allowed[RESOURCES];
    json_get_usage(failure, JSON_FAILURE_STYLE, used, allowed);
    return kind < RESOURCES ? (double)used[kind] / (double)budget_max(allowed[kind], 1) : INFINITY;
}

static int compare(const void *a, const void *b) {
    const json_t *first = *(json_t *const *)a;
    const json_t *second = *(json_t *const *)b;
    int order = COMPARE(badness(second), badness(first));
    return order
               ? order
               : COMPARE(json_get_amount(first, "firstTime"), json_get_amount(second, "firstTime"));
}

json_t *cards_sorted(const json_t *failures) {
    return json_sorted(failures, compare);
}

static json_t *trace_of(const json_t *failure) {
    return json_object_get(json_object_get(failure, "failure"), "trace");
}

// The top frames are often wrappers of malloc, which many defects share.
static char *place_of(const json_t *failure) {
    const json_t *trace = trace_of(failure);
    size_t i = 0;
    while (i + 1 < json_array_size(trace) &&
           strcasestr(json_get_text(json_array_get(trace, i), "methodName"), "alloc"))
        i++;
    FREED char *place = failures_text_of_frame(json_array_get(trace, i));
    return memory_format("%.200s", json_array_size(trace) ? place
                                   : resource_of(failure) == RESOURCE_WRITTEN
                                       ? "the program as a whole"
                                       : "an unknown place");
}

char *cards_title(const json_t *failure) {
    FREED char *place = place_of(failure);
    return memory_format("%.100s in %s", failures_type_of(failure), place);
}

static void write_times(FILE *out, double factor) {
    int thousands = factor < 1e4 ? 0 : (int)log10(factor) / 3;
    if (!thousands)
        fprintf(out, factor < 10 ? "%.1f ×" : "%.0f ×", factor);
    else if (thousands < 4)
        fprintf(out, "%.3g %s ×", factor / pow(1000, thousands),
                (const char *[]){"thousand", "million", "billion"}[thousands - 1]);
    else
        fprintf(out, "10<sup>%.0f</sup> ×", log10(factor));
}

static void write_cost(FILE *out, const json_t *failure) {
    uint64_t size = json_get_amount(failure, "smallestSize");
    html_write(out, "<div><dt>Smallest input<dd>%s</div>", units_size(size).text);
    enum resource kind = resource_of(failure);
    if (kind == RESOURCES)
        return;
    uint64_t used[RESOURCES];
    uint64_t allowed[RESOURCES];
    json_get_usage(failure, JSON_FAILURE_STYLE, used, allowed);
    html_write(out, "<div><dt>%s<dd><b>%s</b></div>", resources[kind].card,
               resource_format_used(kind, used[kind]).text);
    uint64_t resident = json_get_amount(failure, "residentBytes");
    if (kind == RESOURCE_BYTES && resident)
        html_write(out, "<div><dt>Resident at the peak<dd>%s</div>", units_size(resident).text);
    fputs("<div><dt>Against the budget<dd>", out);
    write_times(out, badness(failure));
    html_write(out, " %s</div><div><dt>Amplification<dd>",
               resource_format_used(kind, allowed[kind]).text);
    if (resources[kind].unit == RESOURCE_IN_NANOSECONDS)
        html_write(out, "%s a byte", units_duration(used[kind] / budget_max(size, 1)).text);
    else
        write_times(out, (double)used[kind] / (double)budget_max(size, 1));
    fputs("</div>", out);
}

static void write_recursion(FILE *out, const json_t *recursion) {
    const json_t *functions = json_object_get(recursion, "functions");
    if (!json_array_size(functions))
        return;
    html_write(out, "<p class=\"note\">When it was found, the recursion had made %zu turns of",
               (size_t)json_get_amount(recursion, "turns"));
    for (size_t i = 0; i < budget_min(json_array_size(functions), FRAMES_MAX); i++) {
        const char *function = json_string_value(json_array_get(functions, i));
        FREED char *name = memory_format("%.200s", function ? function : "");
        html_write(out, "%s <code>%s</code>", i ? " →" : "", name);
    }
    fputs(".</p>\n", out);
}

static void write_growth(FILE *out, const json_t *growth, const json_t *budget) {
    if (!growth)
        return;
    FREED char *pattern = memory_format("%.2000s", json_get_text(growth, "pattern"));
    FREED char *summary = memory_format("%.500s", json_get_text(growth, "summary"));
    html_write(out, "<p>Pattern <code>%s</code>: %s.</p>\n", pattern, summary);
    charts_growth(out, growth, budget);
}

static void write_hex(FILE *out, const json_t *failure) {
    size_t length;
    FREED char *bytes = quote_from_hex(json_get_text(failure, "smallestInputStart"), &length);
    length = budget_min(length, HEX_BYTES_MAX);
    if (!length)
        return;
    html_write(out, "<div><h4>%s</h4><pre>",
               length < json_get_amount(failure, "smallestSize") ? "Start of the smallest input"
                                                                 : "Smallest input");
    for (size_t row = 0; row < length; row += 16) {
        char text[17] = "";
        fprintf(out, "<i>%04zx</i> ", row);
        for (size_t i = row; i < row + 16; i++)
            if (i < length) {
                fprintf(out, " %02x", (unsigned char)bytes[i]);
                text[i - row] = (char)(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.');
            } else {
                fputs("   ", out);
            }
        html_write(out, "  %s\n", text);
    }
    fputs("</pre></div>", out);
}

// Zeugma has only the top frames.
static void write_stack(FILE *out, const json_t *failure) {
    const json_t *stack = json_object_get(failure, "stack");
    size_t depth = json_array_size(stack ? stack : trace_of(failure));
    fputs("<div><h4>Stack</h4><pre>", out);
    for (size_t i = 0; i < budget_min(depth, FRAMES_MAX); i++) {
        const json_t *frame = json_array_get(stack ? stack : trace_of(failure), i);
        const char *file = json_get_text(frame, stack ? "file" : "fileName");
        FREED char *function = names_without_templates(json_get_text(frame, "function"));
        FREED char *name =
            stack ? memory_format("%.200s", function)
                  : memory_format("%.200s.%.200s", json_get_text(frame, "declaringClass"),
                                  json_get_text(frame, "methodName"));
        FREED char *place =
            *file ? memory_format("%.100s:%" PRIu64, files_base_name(file),
                                  json_get_amount(frame, stack ? "line" : "lineNumber"))
                  : memory_format("%.100s%s%.20s", files_base_name(json_get_text(frame, "module")),
                                  stack ? "+" : "", json_get_text(frame, "offset"));
        html_write(out, "<i>#%zu</i> %s <i>%s</i>\n", i, name, place);
    }
    if (depth > FRAMES_MAX)
        html_write(out, "<i>and %zu more</i>", depth - FRAMES_MAX);
    fputs("</pre></div>", out);
}

static void write_card(FILE *out, const json_t *failure, const json_t *budget, bool is_open) {
    FREED char *place = place_of(failure);
    FREED char *message = memory_format("%.500s", json_get_text(failure, "firstMessage"));
    const char *replay = json_get_text(failure, "replay");
    html_write(
        out,
        "<article><h3><span class=\"tag\">%s</span> <code>%s</code> <small>%s%s</small></h3>\n<dl>",
        failures_type_of(failure), place, json_get_text(failure, "id"),
        !json_object_get(failure, "new")                ? ""
        : json_is_true(json_object_get(failure, "new")) ? ", new"
                                                        : ", known");
    if (json_object_get(failure, "smallestSize"))
        write_cost(out, failure);
    html_write(out, "<div><dt>First found after<dd>%s</div><div><dt>Inputs<dd>%zu</div></dl>\n",
               period_format(json_get_amount(failure, "firstTime")).text,
               (size_t)json_get_amount(failure, "inputCount"));
    if (*json_get_text(failure, "place"))
        html_write(out, "<p class=\"note\">Place: <code>%s</code></p>\n",
                   json_get_text(failure, "place"));
    if (*json_get_text(failure, "doubt"))
        html_write(out, "<p class=\"note\">Note: %s.</p>\n", json_get_text(failure, "doubt"));
    write_growth(out, json_object_get(failure, "growth"), budget);
    write_recursion(out, json_object_get(failure, "recursion"));
    if (*replay)
        html_write(out, "<p class=\"replay\"><code>%s</code><button hidden>Copy</button></p>\n",
                   replay);
    html_write(out,
               "<details%s><summary>Stack and input</summary><p class=\"note\">First message: "
               "%s</p><div class=\"pair\">",
               is_open ? " open" : "", message);
    write_stack(out, failure);
    write_hex(out, failure);
    fputs("</div></details></article>\n", out);
}

void cards_write(FILE *out, const json_t *sorted, const json_t *budget, size_t most,
                 size_t open_count) {
    size_t count = json_array_size(sorted);
    for (size_t i = 0; i < budget_min(count, most); i++)
        write_card(out, json_array_get(sorted, i), budget, i < open_count);
    if (count > most)
        html_write(out, "<p class=\"note\">%zu more are in failures.json.</p>\n", count - most);
}
