// The tables that compare the campaigns of one subject.
#include "report/comparison.h"

#include <math.h>
#include <string.h>

#include "base/period.h"
#include "core/budget.h"
#include "report/cards.h"
#include "report/charts.h"
#include "report/html.h"
#include "report/statistics.h"

#define LEVEL 0.05
#define EARLY_DIVISOR 10
#define PAIRS_SHOWN_MAX 6 // with more, the tables start folded

// The campaigns of one label, and what was last measured of each. A miss takes INFINITY.
struct side {
    const struct campaign *campaigns;
    struct sample sample;
};

struct comparison {
    FILE *out;
    LIST(struct side) sides;
    uint64_t early_ms;
    uint64_t end_ms;
    double level;
    bool is_fair;      // all had the same budget
    FILE *conclusions; // if it is set, a test that shows a difference adds a clause there
};

enum measure { COVERAGE_EARLY, COVERAGE_AT_END, FAILURE_COUNT, TIME_TO_FIND };

static double time_to_find(const struct campaign *campaign, const char *key) {
    double first = INFINITY;
    for (size_t i = 0; i < campaign->defects.count; i++)
        if (!key || key == campaign->keys[i])
            first = fmin(first, (double)campaign->defects.items[i].first_ms);
    return first;
}

// `key` names a defect, or is NULL for any.
static void measure(const struct comparison *comparison, struct side *side, enum measure what,
                    const char *key) {
    uint64_t time_ms = what == COVERAGE_EARLY ? comparison->early_ms : comparison->end_ms;
    for (size_t i = 0; i < side->sample.count; i++)
        side->sample.values[i] = what == TIME_TO_FIND ? time_to_find(&side->campaigns[i], key)
                                 : what == FAILURE_COUNT
                                     ? (double)side->campaigns[i].defects.count
                                     : (double)campaigns_coverage_at(&side->campaigns[i], time_ms);
}

// Moves them to the front.
static struct sample hits_of(struct side *side) {
    struct sample hits = {side->sample.values, 0};
    for (double *value = hits.values; value < hits.values + side->sample.count; value++)
        if (isfinite(*value)) {
            double hit = *value;
            *value = INFINITY;
            hits.values[hits.count++] = hit;
        }
    return hits;
}

static void write_detection(const struct comparison *comparison, struct side *side,
                            const char *key) {
    measure(comparison, side, TIME_TO_FIND, key);
    struct sample hits = hits_of(side);
    html_write(comparison->out, "<td>%zu/%zu<td>%s", hits.count, side->sample.count,
               hits.count ? period_format((uint64_t)statistics_median(hits)).text : "–");
}

static void write_medians(const struct comparison *comparison) {
    html_write(comparison->out,
               "<h3>Medians</h3><div class=\"wide\"><table><tr><th>Fuzzer<th>Campaigns<th>Coverage "
               "at %s<th>Coverage at %s"
               "<th>Defects<th>Found any<th>First after\n",
               period_format(comparison->early_ms).text, period_format(comparison->end_ms).text);
    LIST_EACH (side, &comparison->sides) {
        html_write(comparison->out, "<tr><th>%s<td>%zu", side->campaigns->overview.label,
                   side->sample.count);
        for (enum measure what = COVERAGE_EARLY; what < TIME_TO_FIND; what++) {
            measure(comparison, side, what, NULL);
            html_write(comparison->out, "<td>%g", statistics_median(side->sample));
        }
        write_detection(comparison, side, NULL);
    }
    fputs("</table></div>\n", comparison->out);
}

static void write_rates(const struct comparison *comparison, const card_list *cards, size_t count) {
    fputs("<h3>Detection rate, and median time in the campaigns that found it</h3><div "
          "class=\"wide\"><table><tr><th>Defect",
          comparison->out);
    LIST_EACH (side, &comparison->sides)
        html_write(comparison->out, "<th colspan=\"2\">%s", side->campaigns->overview.label);
    for (size_t i = 0; i < count; i++) {
        FREED char *title = cards_title(cards->items[i].defect);
        html_write(comparison->out, "\n<tr><th>%zu. %s", i + 1, title);
        LIST_EACH (side, &comparison->sides)
            write_detection(comparison, side, cards->items[i].key);
    }
    fputs("</table></div>\n", comparison->out);
}

static bool can_test(const struct side *side) {
    return side->sample.count >= STATISTICS_SAMPLE_MIN;
}

// `effect` is for side a, and above 0.5 (or 1, for odds) if that is the better one.
static void write_test(const struct comparison *comparison, const char *title, const struct side *a,
                       const struct side *b, double p, double effect, bool is_odds) {
    static const double thresholds[][3] = {{0.56, 0.64, 0.71}, {1.25, 1.5, 2}};
    static const char *const sizes[] = {"negligible", "small", "medium", "large"};
    double reversed = is_odds ? 1 / effect : 1 - effect;
    double better = fmax(effect, reversed);
    size_t size = 0;
    while (size < 3 && better + 1e-12 >= thresholds[is_odds][size])
        size++;
    bool is_sure = p < comparison->level && fabs(effect - reversed) > 1e-12 && comparison->is_fair;
    const char *winner = (effect > reversed ? a : b)->campaigns->overview.label;
    if (is_sure && comparison->conclusions)
        html_write(comparison->conclusions, " %s: %s is better than %s.", title, winner,
                   (effect > reversed ? b : a)->campaigns->overview.label);
    html_write(comparison->out, "<tr class=\"%s\"><th>%s<td>%s<td>%s<td>%s<td>%g%s<td>%s %g, %s\n",
               is_sure ? "sure" : "", title, a->campaigns->overview.label,
               b->campaigns->overview.label, is_sure ? winner : "unproven", p,
               p < comparison->level ? " *" : "", is_odds ? "odds ratio" : "A12", better,
               sizes[size]);
}

static void test_pairs(const struct comparison *comparison, const char *title, enum measure what,
                       const char *key, bool as_rate) {
    LIST_EACH (side, &comparison->sides)
        measure(comparison, side, what, key);
    LIST_EACH (a, &comparison->sides)
        LIST_EACH (b, &comparison->sides) {
            if (b <= a || !can_test(a) || !can_test(b))
                continue;
            size_t a_hits = hits_of(a).count;
            size_t b_hits = hits_of(b).count;
            double above = statistics_a12(a->sample, b->sample);
            if (as_rate)
                write_test(comparison, title, a, b,
                           statistics_fisher_p(a_hits, a->sample.count, b_hits, b->sample.count),
                           statistics_odds_ratio(a_hits, a->sample.count, b_hits, b->sample.count),
                           true);
            else
                write_test(comparison, title, a, b, statistics_mann_whitney_p(a->sample, b->sample),
                           what == TIME_TO_FIND ? 1 - above : above, false);
        }
}

static void write_tests(struct comparison *comparison, const card_list *cards, size_t count,
                        size_t most) {
    static const char *const titles[] = {"Coverage early", "Coverage at the end", "Defects",
                                         "Time to the first finding"};
    static const char head[] =
        "<div class=\"wide\"><table><tr><th>Question<th>A<th>B<th>Better<th>p<th>Effect\n";
    FILE *out = comparison->out;
    size_t testable = 0;
    fputs("<h3>Pairwise tests</h3>\n", out);
    LIST_EACH (side, &comparison->sides)
        if (can_test(side))
            testable++;
        else
            html_write(out,
                       "<p class=\"note\">No test is possible for %s: it takes four campaigns, and "
                       "it has %zu.</p>\n",
                       side->campaigns->overview.label, side->sample.count);
    if (comparison->sides.count < 2)
        fputs("<p class=\"note\">No test is possible with only one fuzzer.</p>\n", out);
    size_t pairs = testable * (testable - 1) / 2;
    if (!pairs)
        return;
    comparison->level =
        LEVEL / (double)pairs - 1e-12; // a p that equals it may be computed just below
    html_write(
        out,
        "<p class=\"note\">Two-sided Mann-Whitney U, and Fisher's exact test for rates. A * marks "
        "p below %g, which is 0.05 "
        "divided by the number of pairs, %zu. A campaign that missed a defect ranks last.</p>",
        comparison->level, pairs);
    for (enum measure what = COVERAGE_EARLY; what <= TIME_TO_FIND; what++) {
        html_write(out, "<details%s><summary>%s</summary>", pairs <= PAIRS_SHOWN_MAX ? " open" : "",
                   titles[what]);
        fputs(head, out);
        test_pairs(comparison, titles[what], what, NULL, false);
        fputs("</table></div></details>\n", out);
    }
    comparison->conclusions = NULL;
    count = budget_min(count, most / pairs / 2);
    if (!count)
        return;
    html_write(out, "<details><summary>Tests for defects 1 to %zu</summary>", count);
    fputs(head, out);
    for (size_t i = 0; i < 2 * count; i++) {
        FREED char *title =
            memory_format("%s defect %zu", i % 2 ? "Time to" : "Rate of", i / 2 + 1);
        test_pairs(comparison, title, TIME_TO_FIND, cards->items[i / 2].key, i % 2 == 0);
    }
    fputs("</table></div></details>\n", out);
}

void comparison_write(FILE *out, const struct campaign *campaigns, size_t count,
                      const card_list *cards, size_t most) {
    struct memory_stream tables;
    struct memory_stream conclusions;
    struct comparison comparison = {
        .out = memory_open(&tables), .conclusions = memory_open(&conclusions), .is_fair = true};
    FREED double *values = memory_zeroed(count, sizeof *values);
    uint64_t shortest_ms = BUDGET_NONE;
    for (size_t i = 0; i < count; i++) {
        if (!i || campaigns[i].overview.label != campaigns[i - 1].overview.label)
            LIST_ADD(&comparison.sides, {&campaigns[i], {&values[i], 0}});
        comparison.sides.items[comparison.sides.count - 1].sample.count++;
        comparison.end_ms = budget_max(comparison.end_ms, campaigns[i].overview.duration_ms);
        shortest_ms = budget_min(shortest_ms, campaigns[i].overview.duration_ms);
        for (size_t j = 0; j < i; j++)
            comparison.is_fair &= !campaigns[i].overview.has_budget ||
                                  !campaigns[j].overview.has_budget ||
                                  !memcmp(&campaigns[i].overview.budget,
                                          &campaigns[j].overview.budget, sizeof(struct settings));
    }
    comparison.early_ms =
        budget_max(comparison.end_ms / EARLY_DIVISOR, campaigns_coverage_start(campaigns, count));
    if (shortest_ms < comparison.end_ms / 5 * 4)
        html_write(
            out,
            "<p class=\"warning\">These campaigns ran for different times, from %s to %s.</p>\n",
            period_format(shortest_ms).text, period_format(comparison.end_ms).text);
    write_medians(&comparison);
    charts_bands(comparison.out, campaigns, count, comparison.end_ms);
    size_t shown = budget_min(cards->count, most / (comparison.sides.count + 2));
    if (shown)
        write_rates(&comparison, cards, shown);
    if (shown < cards->count)
        html_write(comparison.out, "<p class=\"note\">%zu more defects are left out here.</p>\n",
                   cards->count - shown);
    write_tests(&comparison, cards, shown, most);
    FREED char *found = memory_close(&conclusions);
    FREED char *rest = memory_close(&tables);
    if (!comparison.is_fair)
        fputs("<p class=\"warning\">These campaigns had different budgets, so none is called the "
              "better.</p>\n",
              out);
    else if (comparison.sides.count > 1)
        fprintf(out, "<p class=\"lead\">%s</p>\n",
                *found ? found + 1
                : comparison.level > 0
                    ? "No test shows that one fuzzer is better than another."
                    : "There are too few campaigns to tell whether one fuzzer is better.");
    fputs(rest, out);
    free(comparison.sides.items);
}
