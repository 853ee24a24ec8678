// How bad a defect is, and what it does in one sentence.
#include "report/harm.h"

#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/quote.h"
#include "binary/names.h"
#include "core/budget.h"
#include "core/message.h"
#include "grow/summary.h"

double harm_share(const struct finding *finding) {
    enum resource kind = finding_resource(finding);
    return kind < RESOURCES
               ? (double)finding->used[kind] / (double)budget_max(finding->allowed[kind], 1)
               : 0;
}

void harm_find_worst(struct defect *defect) {
    defect->worst = defect->shown;
    LIST_EACH (finding, &defect->findings)
        if ((*finding)->is_known == defect->shown->is_known &&
            harm_share(*finding) > harm_share(defect->worst))
            defect->worst = *finding;
}

// In a campaign the finding is an input, and only the curve that was saved with it has the order.
static struct order order_of(const struct finding *finding) {
    const struct growth_summary *growth = finding->growth;
    return order_is_set(finding->order) || !growth || growth->kind == RESOURCES
               ? finding->order
               : (struct order){.exponent = growth->factor > 0 ? 0 : growth->exponent,
                                .factor = growth->factor};
}

int harm_compare(const struct defect *first, const struct defect *second) {
    const struct finding *a = first->shown;
    const struct finding *b = second->shown;
    struct order of_a = order_of(a);
    struct order of_b = order_of(b);
    int order = COMPARE(finding_resource(b) == RESOURCES, finding_resource(a) == RESOURCES);
    order = order ? order : COMPARE(order_is_set(of_b), order_is_set(of_a));
    order = order ? order : order_is_higher(of_b, of_a) - order_is_higher(of_a, of_b);
    order = order ? order : COMPARE(harm_share(second->worst), harm_share(first->worst));
    order = order ? order : COMPARE(first->first_ms, second->first_ms);
    return order ? order : strcmp(a->id, b->id);
}

static int compare_entries(const void *a, const void *b) {
    return harm_compare(*(const struct defect *const *)a, *(const struct defect *const *)b);
}

harm_ranking harm_rank(const defect_list *defects) {
    harm_ranking ranking = {0};
    LIST_EACH (defect, defects)
        LIST_ADD(&ranking, defect);
    LIST_SORT(&ranking, compare_entries);
    return ranking;
}

bool harm_is_touched(const struct finding *finding) {
    return finding_resource(finding) == RESOURCE_BYTES &&
           finding->resident_peak > finding->allowed[RESOURCE_BYTES] &&
           finding->resident_peak > finding->used[RESOURCE_BYTES] / 16;
}

char *harm_memory(const struct finding *finding) {
    if (finding_resource(finding) != RESOURCE_BYTES || !finding->resident_peak)
        return NULL;
    return memory_format(harm_is_touched(finding) ? "it is touched: at least %s was resident"
                         : finding->was_stopped
                             ? "requested; only %s was resident when the run was stopped"
                             : "requested, but never more than %s was resident",
                         units_size(finding->resident_peak).text);
}

char *harm_where(const struct finding *finding) {
    const struct frame *frame = &finding->culprit;
    const char *module = frame->module ? files_base_name(frame->module) : "";
    FREED char *name = names_without_templates(frame->function ? frame->function : "");
    FREED char *source =
        frame->file && frame->line
            ? memory_format("%.100s:%u", files_base_name(frame->file), frame->line)
            : memory_format("%.100s", frame->file ? files_base_name(frame->file) : module);
    // The place of a request goes on outwards to the function that chose the size.
    const frame_list *place = &finding->blame.place;
    const struct frame *last = place->count > 1 ? &place->items[place->count - 1] : NULL;
    const char *caller = finding_resource(finding) == RESOURCE_BYTES && last && last->name &&
                                 !last->is_inlined_into && !strstr(name, last->name)
                             ? last->name
                             : NULL;
    FREED char *text = memory_format("%.200s%s%s%s%.200s", name, *name && *source ? ", " : "",
                                     source, caller ? ", for " : "", caller ? caller : "");
    return quote_printable(text);
}

static char *describe_file(uint64_t size) {
    return size == BUDGET_NONE ? memory_string("an input")
           : size < 10000 ? memory_format("%s %" PRIu64 "-byte file", message_article(size), size)
                          : memory_format("a file of %s", units_size(size).text);
}

// One request has the same size whether or not the run goes on after it.
static char *describe_cost(const struct finding *finding) {
    static const char *const words[RESOURCES][2] = {[RESOURCE_BYTES] = {"requests", ""},
                                                    [RESOURCE_TIME] = {"takes", ""},
                                                    [RESOURCE_WRITTEN] = {"writes", ""},
                                                    [RESOURCE_STACK] = {"uses", " of stack"}};
    enum resource kind = finding_resource(finding);
    if (kind == RESOURCES)
        return !strcmp(finding->type, "hang") ? memory_string("hangs")
               : !strcmp(finding->type, "nondeterministic")
                   ? memory_string("gives different results")
                   : memory_format("crashes with %.100s", finding->type);
    return memory_format(
        "%s %s%s%s", harm_is_touched(finding) ? "requests and touches" : words[kind][0],
        finding->was_stopped && !finding->is_one_request ? "at least " : "",
        harm_is_touched(finding)
            ? units_size(budget_min(finding->resident_peak, finding->used[kind])).text
            : resource_format_used(kind, finding->used[kind]).text,
        words[kind][1]);
}

char *harm_headline(const struct defect *defect) {
    const struct finding *worst = defect->worst;
    FREED char *file = describe_file(worst->size);
    FREED char *cost = describe_cost(worst);
    FREED char *where = harm_where(defect->shown);
    const struct growth_summary *growth = defect->shown->growth;
    bool has_figures = worst->size && worst->size != BUDGET_NONE &&
                       (finding_resource(worst) == RESOURCES || harm_share(worst) > 0);
    bool is_growth =
        growth && growth->text && (order_has_curve(defect->shown->order) || !has_figures);
    FREED char *what =
        is_growth ? memory_format("%.300s", growth->text) : memory_format("%s %s", file, cost);
    FREED char *text = memory_format("%s%s%s", what, *where ? ", in " : "", where);
    return quote_printable(text);
}
