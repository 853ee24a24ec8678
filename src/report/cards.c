// A card for each defect.
#include "report/cards.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/period.h"
#include "base/quote.h"
#include "binary/names.h"
#include "core/budget.h"
#include "defects/place.h"
#include "report/charts.h"
#include "report/html.h"

#define FRAMES_SHOWN 16

// How many times its budget it used. A crash or a hang is worse than any.
static double badness(const struct finding *finding) {
    enum resource kind = finding_resource(finding);
    return kind < RESOURCES
               ? (double)finding->used[kind] / (double)budget_max(finding->allowed[kind], 1)
               : INFINITY;
}

static int compare(const void *a, const void *b) {
    const struct defect *first = ((const struct card *)a)->defect;
    const struct defect *second = ((const struct card *)b)->defect;
    int order = COMPARE(badness(second->shown), badness(first->shown));
    return order ? order : COMPARE(first->first_ms, second->first_ms);
}

void cards_sort(card_list *cards) {
    LIST_SORT(cards, compare);
}

// The top frames are often wrappers of malloc, which many defects share.
static char *title_of(const struct finding *finding) {
    const frame_list *trace = &finding->trace;
    if (!trace->count)
        return memory_string(finding_resource(finding) == RESOURCE_WRITTEN
                                 ? "the program as a whole"
                                 : "an unknown place");
    size_t i = 0;
    while (i + 1 < trace->count && trace->items[i].function &&
           strcasestr(trace->items[i].function, "alloc"))
        i++;
    FREED char *text = frame_text(&trace->items[i]);
    return memory_format("%.200s", text);
}

char *cards_title(const struct defect *defect) {
    FREED char *title = title_of(defect->shown);
    return memory_format("%.100s in %s", defect->shown->type, title);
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

static void write_cost(FILE *out, const struct finding *finding) {
    uint64_t size = finding->size;
    html_write(out, "<div><dt>Smallest input<dd>%s</div>", units_size(size).text);
    enum resource kind = finding_resource(finding);
    if (kind == RESOURCES)
        return;
    const uint64_t *used = finding->used;
    html_write(out, "<div><dt>%s<dd><b>%s</b></div>", resources[kind].card,
               resource_format_used(kind, used[kind]).text);
    uint64_t resident = finding->resident_peak;
    if (kind == RESOURCE_BYTES && resident)
        html_write(out, "<div><dt>Resident at the peak<dd>%s</div>", units_size(resident).text);
    fputs("<div><dt>Against the budget<dd>", out);
    write_times(out, badness(finding));
    html_write(out, " %s</div><div><dt>Amplification<dd>",
               resource_format_used(kind, finding->allowed[kind]).text);
    if (resources[kind].unit == RESOURCE_IN_NANOSECONDS)
        html_write(out, "%s a byte", units_duration(used[kind] / budget_max(size, 1)).text);
    else
        write_times(out, (double)used[kind] / (double)budget_max(size, 1));
    fputs("</div>", out);
}

// `text` may be NULL.
static char *cut_short(const char *text, int most) {
    return memory_format("%.*s", most, text ? text : "");
}

static void write_cycle(FILE *out, const struct cycle *cycle) {
    if (!cycle->calls.count)
        return;
    html_write(out, "<p class=\"note\">When it was found, the recursion had made %zu turns of",
               (size_t)cycle->turns);
    for (size_t i = 0; i < budget_min(cycle->calls.count, FRAMES_SHOWN); i++) {
        FREED char *name = cut_short(cycle->calls.items[cycle->calls.count - 1 - i].name, 200);
        html_write(out, "%s <code>%s</code>", i ? " →" : "", name);
    }
    fputs(".</p>\n", out);
}

static void write_growth(FILE *out, const struct growth_summary *growth,
                         const struct settings *budget) {
    if (!growth)
        return;
    FREED char *pattern = cut_short(growth->pattern, 2000);
    FREED char *summary = cut_short(growth->text, 500);
    html_write(out, "<p>Pattern <code>%s</code>: %s.</p>\n", pattern, summary);
    charts_growth(out, growth, budget);
}

static void write_hex(FILE *out, const struct finding *finding) {
    size_t length;
    FREED char *bytes = quote_from_hex(finding->start ? finding->start : "", &length);
    length = budget_min(length, FINDING_START_MAX);
    if (!length)
        return;
    html_write(out, "<div><h4>%s</h4><pre>",
               length < finding->size ? "Start of the smallest input" : "Smallest input");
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

// Zeugma has only the top frames, whose module is a class.
static void write_stack(FILE *out, const struct finding *finding) {
    bool is_whole = finding->stack.count;
    const frame_list *stack = is_whole ? &finding->stack : &finding->trace;
    fputs("<div><h4>Stack</h4><pre>", out);
    for (size_t i = 0; i < budget_min(stack->count, FRAMES_SHOWN); i++) {
        const struct frame *frame = &stack->items[i];
        const char *module = frame->module ? frame->module : "";
        FREED char *function = names_without_templates(frame->function ? frame->function : "");
        FREED char *name =
            memory_format("%.200s%s%.200s", is_whole ? "" : module, is_whole ? "" : ".", function);
        FREED char *place =
            frame->file ? memory_format("%.100s:%u", files_base_name(frame->file), frame->line)
            : is_whole  ? memory_format("%.100s+0x%" PRIx64, files_base_name(module), frame->offset)
                        : memory_string("");
        html_write(out, "<i>#%zu</i> %s <i>%s</i>\n", i, name, place);
    }
    if (stack->count > FRAMES_SHOWN)
        html_write(out, "<i>and %zu more</i>", stack->count - FRAMES_SHOWN);
    fputs("</pre></div>", out);
}

static void write_card(FILE *out, const struct defect *defect, const struct settings *budget,
                       bool is_open) {
    const struct finding *finding = defect->shown;
    FREED char *title = title_of(finding);
    FREED char *message = cut_short(defect->first_message, 500);
    html_write(
        out,
        "<article><h3><span class=\"tag\">%s</span> <code>%s</code> <small>%s%s</small></h3>\n<dl>",
        finding->type, title, finding->id,
        !defect->standing           ? ""
        : defect_is_excused(defect) ? ", known"
                                    : ", new");
    if (finding->size != BUDGET_NONE)
        write_cost(out, finding);
    html_write(out, "<div><dt>First found after<dd>%s</div><div><dt>Inputs<dd>%zu</div></dl>\n",
               period_format(defect->first_ms).text, defect->inputs.count);
    if (finding->blame.place.count && finding->blame.place.items->pin.is_set)
        html_write(out, "<p class=\"note\">Place: <code>%s</code></p>\n",
                   place_key(&finding->blame.place));
    if (finding->doubt)
        html_write(out, "<p class=\"note\">Note: %s.</p>\n", finding->doubt);
    write_growth(out, finding->growth, budget);
    write_cycle(out, &finding->cycle);
    if (finding->replay)
        html_write(out, "<p class=\"replay\"><code>%s</code><button hidden>Copy</button></p>\n",
                   finding->replay);
    html_write(out,
               "<details%s><summary>Stack and input</summary><p class=\"note\">First message: "
               "%s</p><div class=\"pair\">",
               is_open ? " open" : "", message);
    write_stack(out, finding);
    write_hex(out, finding);
    fputs("</div></details></article>\n", out);
}

void cards_write(FILE *out, card_list cards, const struct settings *budget, size_t most,
                 size_t open_count) {
    for (size_t i = 0; i < budget_min(cards.count, most); i++)
        write_card(out, cards.items[i].defect, budget, i < open_count);
    if (cards.count > most)
        html_write(out, "<p class=\"note\">%zu more are in failures.json.</p>\n",
                   cards.count - most);
}
