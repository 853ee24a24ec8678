// The data of the report's pictures. page.js draws them.
#include "report/charts.h"

#include <math.h>

#include "core/budget.h"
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
static json_t *line_of(const json_t *budget, enum resource kind) {
    struct settings settings = json_get_budget(budget);
    uint64_t floor = resource_allowed(&settings, kind, 0);
    uint64_t ceiling = resource_allowed(&settings, kind, BUDGET_NONE);
    double rate = (double)resource_rate(&settings, kind) / (double)resource_rate_size(kind);
    return !budget || floor == BUDGET_NONE ? NULL
                                           : json_pack("{sf sf sf}", "floor", (double)floor, "rate",
                                                       rate, "ceiling", (double)ceiling);
}

static void chart_cost(FILE *out, struct dots *dots, const json_t *budget, enum resource kind,
                       size_t most) {
    dots_thin(dots, most);
    json_t *sets[] = {json_array(), json_array()};
    LIST_EACH (dot, &dots->kept)
        json_array_append_new(sets[dot->is_finding],
                              json_pack("[ooo*]", number(dot->size), number(dot->used),
                                        dot->name ? html_label(dot->name) : NULL));
    const char *title = resources[kind].title;
    FREED char *caption = dots->kept.count < dots->count
                              ? memory_format("%s against input size (%zu dots for %zu inputs)",
                                              title, dots->kept.count, dots->count)
                              : memory_format("%s against input size", title);
    html_chart(out, caption,
               json_pack("{ss so so so*}", "kind",
                         resources[kind].unit == RESOURCE_IN_BYTES ? "bytes" : "time", "within",
                         sets[0], "over", sets[1], "budget", line_of(budget, kind)));
}

void charts_costs(FILE *out, struct dots dots[RESOURCES], const json_t *budget, size_t most) {
    fputs("<div class=\"pair\">", out);
    EACH_RESOURCE (kind) {
        if (dots[kind].count)
            chart_cost(out, &dots[kind], budget, kind, most);
        dots_free(&dots[kind]);
    }
    fputs("</div>\n", out);
}

void charts_growth(FILE *out, const json_t *growth, const json_t *budget) {
    enum resource kind =
        outcome_resource_of(outcome_verdict_named(json_get_text(growth, "resource")));
    const json_t *points = json_object_get(growth, "points");
    if (kind == RESOURCES || json_array_size(points) < 2)
        return;
    json_t *sets[] = {json_array(), json_array()};
    for (size_t i = 1; i < budget_min(json_array_size(points), CURVE_STEPS_MAX); i++) {
        const json_t *point = json_array_get(points, i);
        if (json_object_get(point, resources[kind].failure_key))
            json_array_append_new(
                sets[0], json_pack("[oo]", number(json_get_amount(point, "size")),
                                   number(json_get_amount(point, resources[kind].failure_key))));
    }
    size_t i;
    json_t *point;
    json_array_foreach (json_object_get(growth, "fit"), i, point)
        if (i < CURVE_STEPS_MAX)
            json_array_append_new(sets[1], json_pack("[oo]", number(json_get_amount(point, "size")),
                                                     number(json_get_amount(point, "cost"))));
    double factor = json_number_value(json_object_get(growth, "factor"));
    FREED char *slope = factor > 0
                            ? memory_format("Fit: %.2f^n", factor)
                            : memory_format("Fit: slope %.1f",
                                            json_number_value(json_object_get(growth, "exponent")));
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
        curve, json_pack("[oo]", number(campaign->duration_ms),
                         number(campaigns_coverage_at(campaign, campaign->duration_ms))));
    for (size_t i = 0; i < budget_min(json_array_size(campaign->failures), MARKS_MAX); i++) {
        const json_t *failure = json_array_get(campaign->failures, i);
        uint64_t time_ms = json_get_amount(failure, "firstTime");
        FREED char *name =
            memory_format("%.60s %.16s", json_get_text(json_object_get(failure, "failure"), "type"),
                          json_get_text(failure, "id"));
        json_array_append_new(marks, json_pack("[ooo]", number(time_ms),
                                               number(campaigns_coverage_at(campaign, time_ms)),
                                               html_label(name)));
    }
    html_chart(out, "Coverage over time",
               json_pack("{ss so so}", "kind", "coverage", "curve", curve, "marks", marks));
}

static json_t *band_of(const struct campaign *campaigns, size_t count, uint64_t end_ms) {
    json_t *steps = json_array();
    FREED double *values = memory_zeroed(count, sizeof *values);
    for (uint64_t step = 0; step <= BAND_STEPS; step++) {
        uint64_t time_ms = budget_multiply(end_ms, step) / BAND_STEPS;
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
    return json_pack("{so so}", "label", html_label(campaigns->label), "steps", steps);
}

void charts_bands(FILE *out, const struct campaign *campaigns, size_t count, uint64_t end_ms) {
    json_t *bands = json_array();
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (++end < count && campaigns[end].label == campaigns[first].label)
            continue;
        json_array_append_new(bands, band_of(campaigns + first, end - first, end_ms));
    }
    html_chart(out, "Median coverage, from the least to the most",
               json_pack("{ss so}", "kind", "bands", "bands", bands));
}
