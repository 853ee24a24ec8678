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
#include "report/charts.h"
#include "report/harm.h"
#include "report/html.h"

#define FRAMES_SHOWN 16
#define FINDINGS_PER_DEFECT 20

static int compare(const void *a, const void *b) {
    return harm_compare(((const struct card *)a)->defect, ((const struct card *)b)->defect);
}

void cards_sort(card_list *cards) {
    LIST_SORT(cards, compare);
}

char *cards_title(const struct defect *defect) {
    FREED char *where = harm_where(defect->shown);
    return memory_format("%.100s%s%s", defect->shown->type, *where ? " in " : "", where);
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

static void write_cost(FILE *out, const struct defect *defect) {
    const struct finding *worst = defect->worst;
    enum resource kind = finding_resource(worst);
    if (harm_share(worst) > 0) {
        html_write(out, "<div><dt>Against the budget<dd><b>%s",
                   worst->was_stopped && !worst->is_one_request ? "at least " : "");
        write_times(out, harm_share(worst));
        html_write(out, "</b> %s</div>", resource_format_used(kind, worst->allowed[kind]).text);
    }
    html_write(out, "<div><dt>Smallest input<dd>%s</div>", units_size(defect->shown->size).text);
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

// `text` may be NULL.
static void write_to_copy(FILE *out, const char *title, const char *text) {
    if (text)
        html_write(out,
                   "<p class=\"replay\"><small>%s</small><code>%s</code><button "
                   "hidden>Copy</button></p>\n",
                   title, text);
}

static void write_card(FILE *out, const struct defect *defect, const struct settings *budget,
                       bool is_open) {
    const struct finding *finding = defect->shown;
    FREED char *headline = harm_headline(defect);
    FREED char *memory = harm_memory(defect->worst);
    FREED char *message = cut_short(defect->first_message, 500);
    html_write(out,
               "<article id=\"d-%s\" tabindex=\"-1\"><h3>%s</h3>\n<p><span class=\"tag\">%s</span> "
               "<small>%s%s</small></p>\n",
               finding->id, headline, finding->type, finding->id,
               !defect->standing           ? ""
               : defect_is_excused(defect) ? ", known"
                                           : ", new");
    if (finding->source_line)
        html_write(out, "<pre><i>%zu</i>  %s</pre>\n", (size_t)finding->culprit.line,
                   finding->source_line);
    fputs("<dl>", out);
    if (finding->size != BUDGET_NONE)
        write_cost(out, defect);
    if (defect->first_ms)
        html_write(out, "<div><dt>First found after<dd>%s</div>",
                   period_format(defect->first_ms).text);
    html_write(out, "<div><dt>Inputs<dd>%zu</div></dl>\n", defect->inputs.count);
    if (memory)
        html_write(out, "<p class=\"note\">Memory: %s.</p>\n", memory);
    if (finding->doubt)
        html_write(out, "<p class=\"note\">Note: %s.</p>\n", finding->doubt);
    write_growth(out, finding->growth, budget);
    write_cycle(out, &finding->cycle);
    write_to_copy(out, "Replay", finding->replay);
    html_write(out, "<details%s><summary>Stack, input and builds</summary>",
               is_open ? " open" : "");
    write_to_copy(out, "Worst input", defect->worst->path);
    write_to_copy(out, "Without fuzzbudget", defect->worst->plain_command);
    if (finding->builds)
        html_write(out, "<p class=\"note\">Builds: %s</p>", finding->builds);
    html_write(out, "<p class=\"note\">First message: %s</p><div class=\"pair\">", message);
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

void cards_write_findings(FILE *out, card_list cards, size_t most) {
    if (!cards.count)
        return;
    fputs("<details><summary>The inputs of each defect</summary><div class=\"wide\"><table "
          "class=\"findings\"><tr><th>Input<th>Defect\n",
          out);
    for (size_t i = 0; i < budget_min(cards.count, most); i++) {
        const struct defect *defect = cards.items[i].defect;
        FREED char *title = cards_title(defect);
        for (size_t j = 0; j < budget_min(defect->inputs.count, FINDINGS_PER_DEFECT); j++)
            html_write(out,
                       "<tr><th><code>%s</code> <button hidden>Copy</button><td><a "
                       "href=\"#d-%s\">%s</a>\n",
                       defect->inputs.items[j], defect->shown->id, title);
        if (defect->inputs.count > FINDINGS_PER_DEFECT)
            html_write(out, "<tr><th>%zu more are in failures.json<td>%s\n",
                       defect->inputs.count - FINDINGS_PER_DEFECT, title);
    }
    fputs("</table></div></details>\n", out);
}
