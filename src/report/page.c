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
#include "report/harm.h"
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

// One for each defect, from the campaign with its worst input. They come worst first.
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
            else if (harm_compare(card.defect, same->defect) < 0)
                *same = card;
        }
    cards_sort(&cards);
    return cards;
}

static void write_costs(FILE *out, struct campaigns *all, const struct campaign *campaigns,
                        size_t count) {
    struct dots dots[RESOURCES] = {0};
    campaigns_read_inputs(all, campaigns, count, dots);
    charts_costs(out, dots, campaigns_common_budget(campaigns, count),
                 DOTS_MAX * count / all->list.count + 100);
}

// `is_sure` says that nothing stands in the way of a pass.
static void write_title(FILE *out, const char *subject, size_t count, bool is_sure) {
    html_write(out, "<h1>%s: <span class=\"%s\">%zu defect%s%s</span></h1>\n", subject,
               !count && is_sure ? "good" : "bad", count, plural(count),
               count || is_sure ? "" : ", but no pass");
}

static void write_lead(FILE *out, const struct campaign *campaign) {
    const struct overview *overview = &campaign->overview;
    size_t inputs = (size_t)overview->input_count;
    size_t branches = (size_t)campaigns_coverage_at(campaign, BUDGET_NONE);
    if (overview->duration_ms)
        html_write(out, "<p class=\"lead\">%s ran for %s, and saved %zu input%s", overview->label,
                   period_format(overview->duration_ms).text, inputs, plural(inputs));
    else
        html_write(out, "<p class=\"lead\">This is a triage of %zu input%s", inputs,
                   plural(inputs));
    if (branches)
        html_write(out, " that covered %zu branch%s", branches, branches == 1 ? "" : "es");
    fputs(campaign->defects.count > 1 ? ". " HARM_RULE "</p>\n" : ".</p>\n", out);
}

static void write_one(FILE *out, struct campaigns *all, const struct campaign *campaign) {
    const struct overview *overview = &campaign->overview;
    size_t count = campaign->defects.count;
    write_title(out, overview->subject, count, !overview->warnings.count);
    write_lead(out, campaign);
    const struct settings *budget = campaigns_common_budget(campaign, 1);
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
    cards_write_findings(out, cards, CARDS_MAX);
    free(cards.items);
    if (overview->duration_ms && campaigns_coverage_at(campaign, BUDGET_NONE))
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
            fputs("<details><summary>The defects, each from the campaign with its worst "
                  "input</summary>\n",
                  out);
            cards_write(out, cards, campaigns_common_budget(campaigns + first, count),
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

bool page_save_defects(const char *path, const struct target *target, const defect_list *defects,
                       const result_list *results) {
    struct files_output output;
    if (!files_create(&output, path))
        return false;
    FILE *out = output.file;
    const char *subject = files_base_name(target->command[0]);
    html_begin(out, subject);
    LIST_EACH (result, results)
        if (result->outcome.unjudged)
            html_write(out, "<p class=\"warning\">%s can't be judged: %s.</p>\n", result->path,
                       result->outcome.unjudged);
    write_title(out, subject, defects->count, !outcome_count_unjudged(results));
    if (defects->count > 1)
        fputs("<p class=\"lead\">" HARM_RULE "</p>\n", out);
    write_setup(out, target->command, &target->budget.settings);
    card_list cards = {0};
    LIST_EACH (defect, defects)
        LIST_ADD(&cards, {defect, NULL});
    cards_sort(&cards);
    cards_write(out, cards, &target->budget.settings, CARDS_MAX, 1);
    free(cards.items);
    html_end(out);
    return files_commit(&output);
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
            enum dot_kind dot = outcome->used[kind] > allowed ? DOT_OVER
                                : kind == RESOURCE_TIME && outcome->verdict == VERDICT_HANG
                                    ? DOT_HUNG
                                    : DOT_WITHIN;
            dots_add(&dots[kind],
                     (struct dot){outcome->size, outcome->used[kind], dot, result->path, ""});
        }
    html_begin(output.file, "Proposed budget");
    html_write(output.file, "<h1>A budget from %zu input%s</h1>\n", results->count,
               plural(results->count));
    write_setup(output.file, command, settings);
    charts_costs(output.file, dots, settings, DOTS_MAX);
    html_end(output.file);
    return files_commit(&output);
}
