// The data of the report's pictures. page.js draws them.
#include "report/charts.h"

#include <math.h>

#include "core/budget.h"
#include "report/cards.h"
#include "report/html.h"
#include "report/statistics.h"
#include "run/outcome.h"

#define CURVE_STEPS_MAX 1000
#define BAND_STEPS 100
#define MARKS_MAX 200

static json_t *number(uint64_t value) {
    return json_integer((json_int_t)budget_min(value, INT64_MAX));
}

// The budget's line, as page.js takes it: a floor, a rate per input byte and a ceiling.
static json_t *line_of(const struct settings *budget, enum resource kind) {
    if (!budget)
        return NULL;
    uint64_t floor = resource_allowed(budget, kind, 0);
    uint64_t ceiling = resource_allowed(budget, kind, BUDGET_NONE);
    double rate = (double)resource_rate(budget, kind) / (double)resource_rate_size(kind);
    return floor == BUDGET_NONE ? NULL
                                : json_pack("{sf sf sf}", "floor", (double)floor, "rate", rate,
                                            "ceiling", (double)ceiling);
}

static void chart_cost(FILE *out, struct dots *dots, const struct settings *budget,
                       enum resource kind, size_t most) {
    dots_thin(dots, most);
    json_t *sets[DOT_KINDS] = {json_array(), json_array(), json_array()};
    LIST_EACH (dot, &dots->kept)
        json_array_append_new(sets[dot->kind],
                              json_pack("[oooo*]", number(dot->size), number(dot->used),
                                        html_label(dot->path),
                                        *dot->defect ? html_label(dot->defect) : NULL));
    const char *title = resources[kind].title;
    FREED char *caption = dots->kept.count < dots->count
                              ? memory_format("%s against input size (%zu dots for %zu inputs)",
                                              title, dots->kept.count, dots->count)
                              : memory_format("%s against input size", title);
    html_chart(out, caption,
               json_pack("{ss so so so so*}", "kind",
                         resources[kind].unit == RESOURCE_IN_BYTES ? "bytes" : "time", "within",
                         sets[DOT_WITHIN], "over", sets[DOT_OVER], "hung", sets[DOT_HUNG], "budget",
                         line_of(budget, kind)));
}

void charts_costs(FILE *out, struct dots dots[RESOURCES], const struct settings *budget,
                  size_t most) {
    fputs("<div class=\"pair\">", out);
    EACH_RESOURCE (kind) {
        if (dots[kind].count)
            chart_cost(out, &dots[kind], budget, kind, most);
        dots_free(&dots[kind]);
    }
    fputs("</div>\n", out);
}

void charts_growth(FILE *out, const struct growth_summary *growth, const struct settings *budget) {
    enum resource kind = growth->kind;
    if (kind == RESOURCES || growth->point_count < 2)
        return;
    json_t *sets[] = {json_array(), json_array()};
    for (const struct reading *point = growth->points + 1;
         point < growth->points + growth->point_count; point++)
        if (!(point->unmeasured >> kind & 1))
            json_array_append_new(
                sets[0], json_pack("[oo]", number(point->size), number(point->used[kind])));
    for (size_t i = 0; i < growth->fit_count; i++)
        json_array_append_new(
            sets[1], json_pack("[oo]", number(growth->fit[i].size), number(growth->fit[i].cost)));
    FREED char *slope = growth->factor > 0 ? memory_format("Fit: %.2f^n", growth->factor)
                                           : memory_format("Fit: slope %.1f", growth->exponent);
    FREED char *caption =
        memory_format("%s against the size of this pattern's inputs", resources[kind].title);
    html_chart(out, caption,
               json_pack("{ss so s[] so so so*}", "kind",
                         resources[kind].unit == RESOURCE_IN_BYTES ? "bytes" : "time", "within",
                         sets[0], "over", "fit", sets[1], "fitLabel", html_label(slope), "budget",
                         line_of(budget, kind)));
}

void charts_coverage(FILE *out, const struct campaign *campaign) {
    json_t *curve = json_array();
    json_t *marks = json_array();
    for (size_t i = 0; i < campaign->coverage.count;
         i += campaign->coverage.count / CURVE_STEPS_MAX + 1)
        json_array_append_new(curve, json_pack("[oo]", number(campaign->coverage.items[i].time_ms),
                                               number(campaign->coverage.items[i].edges)));
    json_array_append_new(
        curve, json_pack("[oo]", number(campaign->overview.duration_ms),
                         number(campaigns_coverage_at(campaign, campaign->overview.duration_ms))));
    for (size_t i = 0; i < budget_min(campaign->defects.count, MARKS_MAX); i++) {
        const struct defect *defect = &campaign->defects.items[i];
        uint64_t time_ms = defect->first_ms;
        FREED char *name = cards_title(defect);
        json_array_append_new(
            marks,
            json_pack("[oooo]", number(time_ms),
                      number(campaigns_coverage_at(
                          campaign, budget_max(time_ms, campaigns_coverage_start(campaign, 1)))),
                      html_label(name), html_label(defect->shown->id)));
    }
    html_chart(out, "Coverage over time",
               json_pack("{ss so so}", "kind", "coverage", "curve", curve, "marks", marks));
}

static json_t *band_of(const struct campaign *campaigns, size_t count, uint64_t end_ms) {
    json_t *steps = json_array();
    FREED double *values = memory_zeroed(count, sizeof *values);
    for (uint64_t step = 0; step <= BAND_STEPS; step++) {
        uint64_t time_ms = budget_multiply(end_ms, step) / BAND_STEPS;
        if (step < BAND_STEPS && time_ms < campaigns_coverage_start(campaigns, count))
            continue;
        double least = INFINITY;
        double most = 0;
        for (size_t i = 0; i < count; i++) {
            values[i] = (double)campaigns_coverage_at(&campaigns[i], time_ms);
            least = fmin(least, values[i]);
            most = fmax(most, values[i]);
        }
        json_array_append_new(steps,
                              json_pack("[offf]", number(time_ms), least,
                                        statistics_median((struct sample){values, count}), most));
    }
    return json_pack("{so so}", "label", html_label(campaigns->overview.label), "steps", steps);
}

void charts_bands(FILE *out, const struct campaign *campaigns, size_t count, uint64_t end_ms) {
    json_t *bands = json_array();
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (++end < count && campaigns[end].overview.label == campaigns[first].overview.label)
            continue;
        json_array_append_new(bands, band_of(campaigns + first, end - first, end_ms));
    }
    html_chart(out, "Median coverage, from the least to the most",
               json_pack("{ss so}", "kind", "bands", "bands", bands));
}
