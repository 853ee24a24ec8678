// The HTML report, section by section.
#include "report/page.h"

#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/period.h"
#include "base/quote.h"
#include "base/terminal.h"
#include "core/budget.h"
#include "core/message.h"
#include "report/cards.h"
#include "report/charts.h"
#include "report/comparison.h"
#include "report/html.h"

// What a whole page may hold, so that it stays small however much is reported.
#define DOTS_MAX 8000
#define CARDS_MAX 150
#define CELLS_MAX 5000
#define UNREPRODUCED_MAX 50

static void write_setup(FILE *out, const json_t *header) {
    const json_t *budget = json_object_get(header, "budget");
    if (!budget)
        return;
    struct settings settings = json_get_budget(budget);
    char buffer[512];
    struct text text = TEXT_IN(buffer);
    message_add_budget(&text, &settings);
    string_list words = json_get_paths(header, "command");
    FREED char *command = words.count ? quote_command(words.items) : memory_string("");
    html_write(out, "<p class=\"note\"><code>%s</code> under a %s</p>\n", command, buffer);
    strings_free(&words);
}

// A line is drawn only if all the campaigns had the same budget.
static const json_t *common_budget(const struct campaign *campaigns, size_t count) {
    const json_t *budget = json_object_get(campaigns->summary, "budget");
    for (size_t i = 1; i < count; i++)
        if (!json_equal(budget, json_object_get(campaigns[i].summary, "budget")))
            return NULL;
    return budget;
}

static void write_costs(FILE *out, struct campaigns *all, const struct campaign *campaigns,
                        size_t count) {
    struct dots dots[RESOURCES] = {0};
    for (size_t i = 0; i < count; i++)
        campaigns_read_inputs(all, &campaigns[i], dots);
    charts_costs(out, dots, common_budget(campaigns, count),
                 DOTS_MAX * count / all->list.count + 100);
}

static void write_one(FILE *out, struct campaigns *all, const struct campaign *campaign) {
    size_t count = json_array_size(campaign->failures);
    bool is_clean = !count && !json_array_size(json_object_get(campaign->summary, "warnings"));
    html_write(out,
               "<h1>%s: <span class=\"%s\">%zu defect%s</span></h1>\n<p "
               "class=\"lead\">%s ran for %s, saved %zu inputs and covered %zu branches.</p>\n",
               campaign->subject, is_clean ? "good" : "bad", count, plural(count), campaign->label,
               period_format(campaign->duration_ms).text,
               (size_t)json_get_amount(campaign->summary, "totalSavedInputs"),
               (size_t)campaigns_coverage_at(campaign, BUDGET_NONE));
    write_setup(out, campaign->summary);
    json_t *sorted = cards_sorted(campaign->failures);
    // With many, the cards after the worst would push the pictures far down.
    json_t *rest = json_array();
    for (; json_array_size(sorted) > 2; json_array_remove(sorted, json_array_size(sorted) - 1))
        json_array_insert(rest, 0, json_array_get(sorted, json_array_size(sorted) - 1));
    cards_write(out, sorted, common_budget(campaign, 1), CARDS_MAX, 1);
    write_costs(out, all, campaign, 1);
    if (json_array_size(rest))
        fputs("<h2>The other defects</h2>\n", out);
    cards_write(out, rest, common_budget(campaign, 1), CARDS_MAX, 0);
    if (campaign->duration_ms)
        charts_coverage(out, campaign);
    json_decref(sorted);
    json_decref(rest);
    const json_t *unreproduced = json_object_get(campaign->summary, "notReproduced");
    if (json_array_size(unreproduced))
        html_write(out, "<h2>Saved as findings, but within budget when replayed: %zu</h2>\n",
                   json_array_size(unreproduced));
    for (size_t i = 0; i < budget_min(json_array_size(unreproduced), UNREPRODUCED_MAX); i++) {
        const char *path = json_string_value(json_array_get(unreproduced, i));
        html_write(out, "<p class=\"note\"><code>%s</code></p>\n", path ? path : "");
    }
}

// Each with the smallest input that any campaign had for it.
static json_t *distinct_failures(const struct campaign *campaigns, size_t count) {
    json_t *by_key = json_object();
    const char *key;
    json_t *failure;
    for (size_t i = 0, j; i < count; i++)
        json_array_foreach (campaigns[i].failures, j, failure) {
            const json_t *known = json_object_get(by_key, key = json_get_text(failure, "key"));
            if (!known ||
                json_get_limit(failure, "smallestSize") < json_get_limit(known, "smallestSize"))
                json_object_set(by_key, key, failure);
        }
    json_t *distinct = json_array();
    json_object_foreach (by_key, key, failure)
        json_array_append(distinct, failure);
    json_t *sorted = cards_sorted(distinct);
    json_decref(distinct);
    json_decref(by_key);
    return sorted;
}

static void write_many(FILE *out, struct campaigns *all) {
    const struct campaign *campaigns = all->list.items;
    size_t total = all->list.count;
    html_write(out, "<h1>%zu campaigns</h1>\n<nav>", total);
    for (size_t i = 0; i < total; i++)
        if (!i || campaigns[i].subject != campaigns[i - 1].subject)
            html_write(out, "<a href=\"#s%zu\">%s</a> ", i, campaigns[i].subject);
    fputs("</nav>\n", out);
    for (size_t first = 0, end = 0; first < total; first = end) {
        while (++end < total && campaigns[end].subject == campaigns[first].subject)
            continue;
        size_t count = end - first;
        json_t *failures = distinct_failures(campaigns + first, count);
        html_write(out, "<section id=\"s%zu\"><h2>%s</h2>\n", first, campaigns[first].subject);
        comparison_write(out, campaigns + first, count, failures, CELLS_MAX * count / total);
        write_costs(out, all, campaigns + first, count);
        if (json_array_size(failures)) {
            fputs("<details><summary>The defects, each from the campaign with its smallest "
                  "input</summary>\n",
                  out);
            cards_write(out, failures, common_budget(campaigns + first, count),
                        budget_max(CARDS_MAX * count / total, 1), 0);
            fputs("</details>", out);
        }
        fputs("</section>\n", out);
        json_decref(failures);
    }
}

static bool save(struct campaigns *all, const char *path) {
    struct memory_stream stream;
    if (all->list.count == 1)
        write_one(memory_open(&stream), all, all->list.items);
    else
        write_many(memory_open(&stream), all);
    FREED char *body = memory_close(&stream);
    struct files_output output;
    if (!files_create(&output, path))
        return false;
    html_begin(output.file, all->list.count == 1 ? all->list.items->subject : "Campaigns");
    LIST_EACH (problem, &all->problems)
        html_write(output.file, "<p class=\"warning\">%s.</p>\n", *problem);
    fputs(body, output.file);
    html_end(output.file);
    return files_commit(&output);
}

bool page_save(const char *folder, const char *path) {
    struct campaigns all = {0};
    campaigns_read(&all, folder);
    bool is_saved =
        all.list.count
            ? save(&all, path)
            : fail("%s holds no campaign that can be read; triage makes one of an AFL++ folder",
                   folder);
    campaigns_free(&all);
    return is_saved;
}

bool page_save_proposal(const char *path, const result_list *results, char *const *command,
                        const struct settings *settings) {
    struct files_output output;
    if (!files_create(&output, path))
        return false;
    struct dots dots[RESOURCES] = {0};
    LIST_EACH (result, results)
        EACH_RESOURCE_ON (kind, settings) {
            const struct outcome *outcome = &result->outcome;
            uint64_t allowed = resource_allowed(settings, kind, outcome->size);
            const char *name = files_base_name(result->path);
            dots_add(&dots[kind],
                     (struct dot){outcome->size, outcome->used[kind], outcome->used[kind] > allowed,
                                  NULL},
                     name, strlen(name));
        }
    json_t *header = json_header(command, settings);
    html_begin(output.file, "Proposed budget");
    html_write(output.file, "<h1>A budget from %zu input%s</h1>\n", results->count,
               plural(results->count));
    write_setup(output.file, header);
    charts_costs(output.file, dots, json_object_get(header, "budget"), DOTS_MAX);
    html_end(output.file);
    json_decref(header);
    return files_commit(&output);
}
