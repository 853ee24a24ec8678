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

static void write_setup(FILE *out, char *const *words, const struct settings *budget) {
    char buffer[512];
    struct text text = TEXT_IN(buffer);
    message_add_budget(&text, budget);
    FREED char *command = words ? quote_command(words) : memory_string("");
    html_write(out, "<p class=\"note\"><code>%s</code> under a %s</p>\n", command, buffer);
}

// A line is drawn only if all the campaigns had the same budget.
static const struct settings *common_budget(const struct campaign *campaigns, size_t count) {
    const struct settings *budget = &campaigns->overview.budget;
    for (size_t i = 0; i < count; i++)
        if (!campaigns[i].overview.has_budget ||
            memcmp(budget, &campaigns[i].overview.budget, sizeof *budget) != 0)
            return NULL;
    return budget;
}

// One for each defect, from the campaign with its smallest input. They come worst first.
static card_list cards_of(const struct campaign *campaigns, size_t count) {
    card_list cards = {0};
    for (const struct campaign *campaign = campaigns; campaign < campaigns + count; campaign++)
        for (size_t i = 0; i < campaign->defects.count; i++) {
            struct card card = {&campaign->defects.items[i], campaign->keys[i]};
            struct card *same = NULL;
            LIST_EACH (other, &cards)
                same = count > 1 && other->key == card.key ? other : same;
            if (!same)
                LIST_ADD(&cards, card);
            else if (card.defect->shown->size < same->defect->shown->size)
                *same = card;
        }
    cards_sort(&cards);
    return cards;
}

static void write_costs(FILE *out, struct campaigns *all, const struct campaign *campaigns,
                        size_t count) {
    struct dots dots[RESOURCES] = {0};
    campaigns_read_inputs(all, campaigns, count, dots);
    charts_costs(out, dots, common_budget(campaigns, count),
                 DOTS_MAX * count / all->list.count + 100);
}

static void write_one(FILE *out, struct campaigns *all, const struct campaign *campaign) {
    const struct overview *overview = &campaign->overview;
    size_t count = campaign->defects.count;
    bool is_clean = !count && !overview->warnings.count;
    html_write(out,
               "<h1>%s: <span class=\"%s\">%zu defect%s</span></h1>\n<p "
               "class=\"lead\">%s ran for %s, saved %zu inputs and covered %zu branches.</p>\n",
               overview->subject, is_clean ? "good" : "bad", count, plural(count), overview->label,
               period_format(overview->duration_ms).text, (size_t)overview->input_count,
               (size_t)campaigns_coverage_at(campaign, BUDGET_NONE));
    const struct settings *budget = common_budget(campaign, 1);
    if (budget)
        write_setup(out, overview->command.items, budget);
    card_list cards = cards_of(campaign, 1);
    // With many, the cards after the worst would push the pictures far down.
    size_t worst = budget_min(count, 2);
    cards_write(out, (card_list){cards.items, worst}, budget, CARDS_MAX, 1);
    write_costs(out, all, campaign, 1);
    if (count > worst) {
        fputs("<h2>The other defects</h2>\n", out);
        cards_write(out, (card_list){cards.items + worst, count - worst}, budget, CARDS_MAX, 0);
    }
    free(cards.items);
    if (overview->duration_ms)
        charts_coverage(out, campaign);
    const string_list *unreproduced = &overview->not_reproduced;
    if (unreproduced->count)
        html_write(out, "<h2>Saved as findings, but within budget when replayed: %zu</h2>\n",
                   unreproduced->count);
    for (size_t i = 0; i < budget_min(unreproduced->count, UNREPRODUCED_MAX); i++)
        html_write(out, "<p class=\"note\"><code>%s</code></p>\n", unreproduced->items[i]);
}

static void write_many(FILE *out, struct campaigns *all) {
    const struct campaign *campaigns = all->list.items;
    size_t total = all->list.count;
    html_write(out, "<h1>%zu campaigns</h1>\n<nav>", total);
    for (size_t i = 0; i < total; i++)
        if (!i || campaigns[i].overview.subject != campaigns[i - 1].overview.subject)
            html_write(out, "<a href=\"#s%zu\">%s</a> ", i, campaigns[i].overview.subject);
    fputs("</nav>\n", out);
    for (size_t first = 0, end = 0; first < total; first = end) {
        while (++end < total &&
               campaigns[end].overview.subject == campaigns[first].overview.subject)
            continue;
        size_t count = end - first;
        card_list cards = cards_of(campaigns + first, count);
        html_write(out, "<section id=\"s%zu\"><h2>%s</h2>\n", first,
                   campaigns[first].overview.subject);
        comparison_write(out, campaigns + first, count, &cards, CELLS_MAX * count / total);
        write_costs(out, all, campaigns + first, count);
        if (cards.count) {
            fputs("<details><summary>The defects, each from the campaign with its smallest "
                  "input</summary>\n",
                  out);
            cards_write(out, cards, common_budget(campaigns + first, count),
                        budget_max(CARDS_MAX * count / total, 1), 0);
            fputs("</details>", out);
        }
        fputs("</section>\n", out);
        free(cards.items);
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
    html_begin(output.file, all->list.count == 1 ? all->list.items->overview.subject : "Campaigns");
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
            dots_add(&dots[kind],
                     (struct dot){outcome->size, outcome->used[kind], outcome->used[kind] > allowed,
                                  NULL},
                     result->path);
        }
    html_begin(output.file, "Proposed budget");
    html_write(output.file, "<h1>A budget from %zu input%s</h1>\n", results->count,
               plural(results->count));
    write_setup(output.file, command, settings);
    charts_costs(output.file, dots, settings, DOTS_MAX);
    html_end(output.file);
    return files_commit(&output);
}
