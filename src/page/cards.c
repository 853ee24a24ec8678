// A card for each failure.
#include "page/cards.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "basics/files.h"
#include "basics/period.h"
#include "basics/quote.h"
#include "core/budget.h"
#include "page/html.h"
#include "reports/failures.h"

#define HEX_BYTES_MAX 256
#define FRAMES_MAX 16

static const char *type_of(const json_t *failure) {
    return json_get_text(json_object_get(failure, "failure"), "type");
}

static bool is_time(const json_t *failure) {
    return text_after(type_of(failure), "time-") || !strcmp(type_of(failure), "hang");
}

static uint64_t used_by(const json_t *failure) {
    return json_get_amount(failure, is_time(failure) ? "timeNs" : "bytes");
}

static uint64_t allowed_for(const json_t *failure) {
    return json_get_limit(failure, is_time(failure) ? "timeAllowedNs" : "bytesAllowed");
}

// How many times its budget it used. A crash or a hang is worse than any.
static double badness(const json_t *failure) {
    return strstr(type_of(failure), "-budget-exceeded")
               ? (double)used_by(failure) / (double)budget_max(allowed_for(failure), 1)
               : INFINITY;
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
    LIST(json_t *) list = {0};
    for (size_t i = 0; i < json_array_size(failures); i++)
        LIST_ADD(&list, json_array_get(failures, i));
    LIST_SORT(&list, compare);
    json_t *sorted = json_array();
    LIST_EACH (failure, &list)
        json_array_append(sorted, *failure);
    free(list.items);
    return sorted;
}

static json_t *trace_of(const json_t *failure) {
    return json_object_get(json_object_get(failure, "failure"), "trace");
}

// The top frames are often wrappers of malloc, which many failures share.
static char *place_of(const json_t *failure) {
    const json_t *trace = trace_of(failure);
    size_t i = 0;
    while (i + 1 < json_array_size(trace) &&
           strcasestr(json_get_text(json_array_get(trace, i), "methodName"), "alloc"))
        i++;
    FREED char *place = failures_frame_text(json_array_get(trace, i));
    return memory_format("%.200s", json_array_size(trace) ? place : "an unknown place");
}

char *cards_title(const json_t *failure) {
    FREED char *place = place_of(failure);
    return memory_format("%.100s in %s", type_of(failure), place);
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
    if (isinf(badness(failure)))
        return;
    struct units_text (*format)(uint64_t) = is_time(failure) ? units_duration_up : units_size;
    html_write(out, "<div><dt>%s<dd><b>%s</b></div><div><dt>Against the budget<dd>",
               is_time(failure) ? "Stopped after" : "Requested", format(used_by(failure)).text);
    write_times(out, badness(failure));
    html_write(out, " %s</div><div><dt>Amplification<dd>", format(allowed_for(failure)).text);
    if (is_time(failure))
        html_write(out, "%s a byte", units_duration(used_by(failure) / budget_max(size, 1)).text);
    else
        write_times(out, (double)used_by(failure) / (double)budget_max(size, 1));
    fputs("</div>", out);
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
        FREED char *name =
            stack ? memory_format("%.200s", json_get_text(frame, "function"))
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

static void write_card(FILE *out, const json_t *failure, bool is_open) {
    FREED char *place = place_of(failure);
    FREED char *message = memory_format("%.500s", json_get_text(failure, "firstMessage"));
    const char *replay = json_get_text(failure, "replay");
    html_write(
        out,
        "<article><h3><span class=\"tag\">%s</span> <code>%s</code> <small>%s%s</small></h3>\n<dl>",
        type_of(failure), place, json_get_text(failure, "id"),
        json_is_true(json_object_get(failure, "new")) ? ", new" : "");
    if (json_object_get(failure, "smallestSize"))
        write_cost(out, failure);
    html_write(out, "<div><dt>First found after<dd>%s</div><div><dt>Inputs<dd>%zu</div></dl>\n",
               period_format(json_get_amount(failure, "firstTime")).text,
               (size_t)json_get_amount(failure, "inputCount"));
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

void cards_write(FILE *out, const json_t *sorted, size_t most, size_t open_count) {
    size_t count = json_array_size(sorted);
    for (size_t i = 0; i < budget_min(count, most); i++)
        write_card(out, json_array_get(sorted, i), i < open_count);
    if (count > most)
        html_write(out, "<p class=\"note\">%zu more are in failures.json.</p>\n", count - most);
}
