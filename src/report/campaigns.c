// Reads triaged campaign folders.
#include "report/campaigns.h"

#include <dirent.h>
#include <pthread.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/machine.h"
#include "base/table.h"
#include "core/budget.h"
#include "report/failures.h"

// `cause` may be NULL.
static void complain(struct campaigns *campaigns, const char *folder, const char *name,
                     const char *cause, const char *outcome) {
    bool exists = files_exists("%s/%s", folder, name);
    LIST_ADD(&campaigns->problems,
             memory_format("%s/%s is %s, so %s%s%s", folder, name, exists ? "broken" : "missing",
                           outcome, exists && cause ? ": " : "", exists && cause ? cause : ""));
    tell("%s", campaigns->problems.items[campaigns->problems.count - 1]);
}

// Returns what table_read does.
static char *read_table(const char *folder, const char *name, const struct table_column *columns,
                        size_t count, table_row_handler *handle, void *context) {
    FREED char *path = memory_format("%s/%s", folder, name);
    return files_size(path, &(uint64_t){0}) ? table_read(path, columns, count, handle, context)
                                            : memory_string("it is not a regular file");
}

static bool read_summary(struct campaign *campaign) {
    FREED char *path = memory_format("%s/summary.json", campaign->folder);
    json_t *object = files_size(path, &(uint64_t){0}) ? json_read(path) : NULL;
    campaign->overview = overview_from_json(object);
    json_decref(object);
    return *campaign->overview.subject && *campaign->overview.label;
}

static bool read_failures(struct campaign *campaign) {
    FREED char *path = memory_format("%s/failures.json", campaign->folder);
    bool is_read =
        files_size(path, &(uint64_t){0}) && failures_read(path, &campaign->defects, NULL);
    LIST_EACH (defect, &campaign->defects)
        campaign->overview.duration_ms =
            budget_max(campaign->overview.duration_ms, defect->first_ms);
    campaign->keys = memory_zeroed(campaign->defects.count, sizeof *campaign->keys);
    return is_read;
}

static const char *add_point(void *context, const struct table_cell *cells) {
    struct campaign *campaign = context;
    LIST_ADD(&campaign->coverage, {cells[0].number, cells[1].number});
    campaign->overview.duration_ms = budget_max(campaign->overview.duration_ms, cells[0].number);
    return NULL;
}

static char *read_coverage(struct campaign *campaign) {
    static const struct table_column columns[] = {{"time", true}, {"covered_branches", true}};
    char *problem = read_table(campaign->folder, "coverage.csv", columns, COUNT_OF(columns),
                               add_point, campaign);
    LIST_SORT(&campaign->coverage, overview_compare_points);
    for (size_t i = 1; i < campaign->coverage.count; i++)
        campaign->coverage.items[i].edges =
            budget_max(campaign->coverage.items[i].edges, campaign->coverage.items[i - 1].edges);
    return problem;
}

static void free_campaign(struct campaign *campaign) {
    free(campaign->folder);
    overview_free(&campaign->overview);
    defects_free(&campaign->defects);
    free(campaign->keys);
    free(campaign->coverage.items);
}

static void read_campaign(struct campaigns *campaigns, const char *folder) {
    struct campaign campaign = {.folder = memory_string(folder)};
    FREED char *cause = NULL;
    const char *broken = !read_summary(&campaign)             ? "summary.json"
                         : !read_failures(&campaign)          ? "failures.json"
                         : (cause = read_coverage(&campaign)) ? "coverage.csv"
                                                              : NULL;
    if (broken) {
        complain(campaigns, folder, broken, cause, "this campaign is left out");
        free_campaign(&campaign);
        return;
    }
    LIST_ADD(&campaigns->list, campaign);
    LIST_EACH (warning, &campaign.overview.warnings)
        LIST_ADD(&campaigns->problems, memory_format("%s: %s", folder, *warning));
}

// Returns whether there is a campaign in it, whole or not.
static bool search(struct campaigns *campaigns, const char *folder, unsigned depth) {
    static const char *const signs[] = {"summary.json",  "failures.json",  "coverage.csv",
                                        "campaign.json", "campaign/queue", "campaign/default"};
    size_t sign_count = 0;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        sign_count += files_exists("%s/%s", folder, signs[i]);
    if (sign_count)
        read_campaign(campaigns, folder);
    // One sign alone may be a stray file among campaigns.
    if (sign_count > 1 || (sign_count && depth))
        return true;
    struct dirent **entries = NULL;
    int count = depth < CAMPAIGNS_DEPTH_MAX ? scandir(folder, &entries, NULL, versionsort) : 0;
    bool has_any = false;
    for (int i = 0; i < count; i++) {
        FREED char *child = memory_format("%s/%s", folder, entries[i]->d_name);
        if (entries[i]->d_name[0] != '.' && files_is_folder("%s", child)) {
            bool is_found = search(campaigns, child, depth + 1);
            has_any |= is_found;
            if (!is_found && !depth)
                complain(campaigns, child, signs[0], NULL, "this folder is left out");
        }
        free(entries[i]);
    }
    free(entries);
    return has_any;
}

static int compare(const void *a, const void *b) {
    const struct campaign *first = a;
    const struct campaign *second = b;
    int order = strcmp(first->overview.subject, second->overview.subject);
    if (!order)
        order = strcmp(first->overview.label, second->overview.label);
    return order ? order : strcmp(first->folder, second->folder);
}

static const char *hash_of_trace(const struct finding *finding) {
    uint64_t hash = hash_bytes(HASH_START, finding->type, strlen(finding->type));
    LIST_EACH (frame, &finding->trace) {
        FREED char *text = frame_text(frame);
        hash = hash_bytes(hash, text, strlen(text));
    }
    return hash_id(hash);
}

// A defect is known by its id. The ids of Zeugma and of earlier releases are made in other ways, so
// one of their failures is the defect with the same five frames, if a campaign has that.
static void give_keys(const struct campaigns *campaigns, bool are_converted,
                      json_t *keys_by_trace) {
    LIST_EACH (campaign, &campaigns->list)
        for (size_t i = 0; i < campaign->defects.count; i++) {
            const struct finding *finding = campaign->defects.items[i].shown;
            if (finding->is_converted != are_converted)
                continue;
            const char *trace = hash_of_trace(finding);
            const char *key = are_converted ? json_get_interned(keys_by_trace, trace) : NULL;
            bool has_pins = finding->blame.place.count && finding->blame.place.items->pin.is_set;
            campaign->keys[i] = key ? key : has_pins || !are_converted ? finding->id : trace;
            if (!are_converted)
                json_object_set_new(keys_by_trace, trace, json_string(finding->id));
        }
}

void campaigns_read(struct campaigns *campaigns, const char *path) {
    search(campaigns, path, 0);
    LIST_SORT(&campaigns->list, compare);
    json_t *keys_by_trace = json_object();
    give_keys(campaigns, false, keys_by_trace);
    give_keys(campaigns, true, keys_by_trace);
    json_decref(keys_by_trace);
}

enum { PATH, SIZE, VERDICT, DEFECT, FIRST_AMOUNT };

struct inputs {
    struct dots *dots;
    enum resource kinds[RESOURCES]; // the file has a column for each resource that is on
    size_t kind_count;
};

static const char *add_dots(void *context, const struct table_cell *cells) {
    const struct inputs *inputs = context;
    const char *word = cells[VERDICT].text;
    enum verdict verdict = strcmp(word, "ok") != 0 && strcmp(word, OUTCOME_UNJUDGED) != 0
                               ? outcome_verdict_named(word)
                               : VERDICT_OK;
    if (verdict == VERDICTS)
        return "has a verdict that is none of ours";
    for (size_t i = 0; i < inputs->kind_count; i++)
        dots_add(&inputs->dots[inputs->kinds[i]],
                 (struct dot){cells[SIZE].number, cells[FIRST_AMOUNT + i].number,
                              inputs->kinds[i] == outcome_resource_of(verdict) ? DOT_OVER
                              : inputs->kinds[i] == RESOURCE_TIME && verdict == VERDICT_HANG
                                  ? DOT_HUNG
                                  : DOT_WITHIN,
                              cells[PATH].text, cells[DEFECT].text});
    return NULL;
}

// Returns what table_read does.
static char *read_inputs(const struct campaign *campaign, struct dots dots[RESOURCES]) {
    struct table_column columns[FIRST_AMOUNT + RESOURCES] = {
        {"path", false}, {"size", true}, {"verdict", false}, {"failure", false}};
    struct inputs inputs = {.dots = dots};
    EACH_RESOURCE_ON (kind, &campaign->overview.budget) {
        columns[FIRST_AMOUNT + inputs.kind_count] =
            (struct table_column){resources[kind].key, true};
        inputs.kinds[inputs.kind_count++] = kind;
    }
    // Zeugma writes none.
    if (!files_exists("%s/inputs.csv", campaign->folder) && !campaign->overview.release)
        return NULL;
    return read_table(campaign->folder, "inputs.csv", columns, FIRST_AMOUNT + inputs.kind_count,
                      add_dots, &inputs);
}

// The campaigns that one thread reads.
struct share {
    const struct campaign *campaigns;
    char **causes;
    size_t count;
    struct dots dots[RESOURCES];
    pthread_t thread;
    bool has_thread;
};

static void *read_share(void *argument) {
    struct share *share = argument;
    for (size_t i = 0; i < share->count; i++)
        share->causes[i] = read_inputs(&share->campaigns[i], share->dots);
    return NULL;
}

void campaigns_read_inputs(struct campaigns *all, const struct campaign *campaigns, size_t count,
                           struct dots dots[RESOURCES]) {
    size_t share_count = budget_min(machine_core_count(), count);
    FREED struct share *shares = memory_zeroed(share_count, sizeof *shares);
    FREED char **causes = memory_zeroed(count, sizeof *causes);
    for (size_t i = 0; i < share_count; i++) {
        size_t first = count * i / share_count;
        shares[i] = (struct share){campaigns + first, causes + first,
                                   .count = count * (i + 1) / share_count - first};
        shares[i].has_thread =
            i && pthread_create(&shares[i].thread, NULL, read_share, &shares[i]) == 0;
    }
    for (struct share *share = shares; share < shares + share_count; share++) {
        if (share->has_thread)
            pthread_join(share->thread, NULL);
        else
            read_share(share);
        EACH_RESOURCE (kind)
            dots_merge(&dots[kind], &share->dots[kind]);
    }
    for (size_t i = 0; i < count; i++) {
        if (causes[i])
            complain(all, campaigns[i].folder, "inputs.csv", causes[i],
                     "dots are missing from the pictures");
        free(causes[i]);
    }
}

uint64_t campaigns_coverage_start(const struct campaign *campaigns, size_t count) {
    uint64_t time_ms = 0;
    for (size_t i = 0; i < count; i++)
        if (campaigns[i].coverage.count && campaigns[i].overview.release)
            time_ms = budget_max(time_ms, campaigns[i].coverage.items->time_ms);
    return time_ms;
}

const struct settings *campaigns_common_budget(const struct campaign *campaigns, size_t count) {
    const struct settings *budget = &campaigns->overview.budget;
    for (size_t i = 0; i < count; i++)
        if (!campaigns[i].overview.has_budget ||
            memcmp(budget, &campaigns[i].overview.budget, sizeof *budget) != 0)
            return NULL;
    return budget;
}

uint64_t campaigns_coverage_at(const struct campaign *campaign, uint64_t time_ms) {
    size_t low = 0;
    for (size_t high = campaign->coverage.count; low < high;)
        if (campaign->coverage.items[(low + high) / 2].time_ms <= time_ms)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return low ? campaign->coverage.items[low - 1].edges : 0;
}

void campaigns_free(struct campaigns *campaigns) {
    LIST_EACH (campaign, &campaigns->list)
        free_campaign(campaign);
    free(campaigns->list.items);
    strings_free(&campaigns->problems);
}
