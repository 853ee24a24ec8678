// Reads triaged campaign folders.
#include "page/campaigns.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>

#include "basics/fail.h"
#include "basics/files.h"
#include "basics/hash.h"
#include "core/budget.h"
#include "reports/failures.h"
#include "reports/summary.h"

static bool complain(struct campaigns *campaigns, const char *folder, const char *name,
                     const char *outcome) {
    bool exists = files_exists("%s/%s", folder, name);
    LIST_ADD(&campaigns->problems, memory_format("%s/%s is %s, so %s", folder, name,
                                                 exists ? "broken" : "missing", outcome));
    return fail("%s", campaigns->problems.items[campaigns->problems.count - 1]);
}

static FILE *open_in(const char *folder, const char *name) {
    FREED char *path = memory_format("%s/%s", folder, name);
    return files_size(path, &(uint64_t){0}) ? fopen(path, "re") : NULL;
}

static bool read_summary(struct campaign *campaign) {
    FREED char *path = memory_format("%s/summary.json", campaign->folder);
    campaign->summary = files_size(path, &(uint64_t){0}) ? json_read(path) : NULL;
    const json_t *configuration = json_object_get(campaign->summary, "configuration");
    campaign->subject = memory_intern(json_get_text(configuration, "testClassName"));
    campaign->label = memory_intern(json_get_text(campaign->summary, "frameworkClassName"));
    campaign->duration_ms = json_get_amount(configuration, "duration");
    return *campaign->subject && *campaign->label;
}

static bool read_failures(struct campaign *campaign) {
    FREED char *path = memory_format("%s/failures.json", campaign->folder);
    campaign->failures = files_size(path, &(uint64_t){0}) ? failures_read(path) : NULL;
    size_t i;
    json_t *failure;
    json_array_foreach (campaign->failures, i, failure) {
        FREED char *cause = json_dumps(json_object_get(failure, "failure"), JSON_SORT_KEYS);
        json_object_set_new(failure, "key",
                            json_sprintf("%" PRIx64, hash_bytes(HASH_START, cause, strlen(cause))));
        json_set_amount(failure, "inputCount",
                        json_array_size(json_object_get(failure, "inducingInputs")));
        campaign->duration_ms =
            budget_max(campaign->duration_ms, json_get_amount(failure, "firstTime"));
        json_object_del(failure, "inducingInputs");
    }
    return campaign->failures;
}

static bool read_number(const char **text, uint64_t *number) {
    const char *digit = *text += strspn(*text, " \"");
    for (*number = 0; **text >= '0' && **text <= '9'; ++*text)
        *number = budget_add(budget_multiply(*number, 10), (uint64_t)(**text - '0'));
    bool has_digits = *text > digit;
    while (**text == ' ' || **text == '"')
        ++*text;
    return has_digits &&
           (**text == ',' ? ++*text, true : !**text || **text == '\r' || **text == '\n');
}

static bool read_coverage(struct campaign *campaign) {
    FILE *file = open_in(campaign->folder, "coverage.csv");
    char line[256];
    bool is_good = file && fgets(line, sizeof line, file) && strstr(line, "covered_branches");
    while (is_good && fgets(line, sizeof line, file)) {
        const char *at = line;
        struct coverage_point point;
        if (read_number(&at, &point.time_ms) && read_number(&at, &point.edges)) {
            LIST_ADD(&campaign->coverage, point);
            campaign->duration_ms = budget_max(campaign->duration_ms, point.time_ms);
        } else {
            is_good = !line[strspn(line, " \r\n")];
        }
    }
    if (file)
        fclose(file);
    LIST_SORT(&campaign->coverage, afl_folder_compare_points);
    for (size_t i = 1; i < campaign->coverage.count; i++)
        campaign->coverage.items[i].edges =
            budget_max(campaign->coverage.items[i].edges, campaign->coverage.items[i - 1].edges);
    return is_good;
}

static void free_campaign(struct campaign *campaign) {
    free(campaign->folder);
    json_decref(campaign->summary);
    json_decref(campaign->failures);
    free(campaign->coverage.items);
}

static void read_campaign(struct campaigns *campaigns, const char *folder) {
    struct campaign campaign = {.folder = memory_string(folder)};
    const char *broken = !read_summary(&campaign)    ? "summary.json"
                         : !read_failures(&campaign) ? "failures.json"
                         : !read_coverage(&campaign) ? "coverage.csv"
                                                     : NULL;
    if (broken) {
        complain(campaigns, folder, broken, "this campaign is left out");
        free_campaign(&campaign);
    } else {
        LIST_ADD(&campaigns->list, campaign);
    }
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
                complain(campaigns, child, signs[0], "this folder is left out");
        }
        free(entries[i]);
    }
    free(entries);
    return has_any;
}

static int compare(const void *a, const void *b) {
    const struct campaign *first = a;
    const struct campaign *second = b;
    int order = strcmp(first->subject, second->subject);
    if (!order)
        order = strcmp(first->label, second->label);
    return order ? order : strcmp(first->folder, second->folder);
}

void campaigns_read(struct campaigns *campaigns, const char *path) {
    search(campaigns, path, 0);
    LIST_SORT(&campaigns->list, compare);
}

// From the right, because only the path may hold commas.
static bool read_input(const char *line, size_t length, struct dots dots[2]) {
    const char *end = line + length;
    for (int commas = 0; end && commas < 5; commas++)
        end = memrchr(line, ',', (size_t)(end - line));
    const char *at = end ? end + 1 : "";
    uint64_t size;
    uint64_t bytes;
    uint64_t time_ns;
    if (!end || !read_number(&at, &size) || !read_number(&at, &bytes) ||
        !read_number(&at, &time_ns))
        return false;
    end -= end > line && end[-1] == '"';
    const char *slash = memrchr(line, '/', (size_t)(end - line));
    const char *name = slash ? slash + 1 : line;
    size_t name_length = budget_min((size_t)(end - name), 60);
    dots_add(&dots[0], (struct dot){size, bytes, *at == 'a', NULL}, name, name_length);
    dots_add(&dots[1], (struct dot){size, time_ns, *at == 't' || *at == 'h', NULL}, name,
             name_length);
    return true;
}

void campaigns_read_inputs(struct campaigns *campaigns, const struct campaign *campaign,
                           struct dots dots[2]) {
    FILE *file = open_in(campaign->folder, "inputs.csv");
    FREED char *line = NULL;
    size_t capacity = 0;
    // Zeugma writes none.
    bool is_good = file ? getline(&line, &capacity, file) > 0 && strstr(line, SUMMARY_INPUTS_HEADER)
                        : !json_object_get(campaign->summary, "fuzzbudget_version");
    for (ssize_t length; file && is_good && (length = getline(&line, &capacity, file)) > 0;)
        is_good = read_input(line, (size_t)length, dots) || !line[strspn(line, " \r\n")];
    if (file)
        fclose(file);
    if (!is_good)
        complain(campaigns, campaign->folder, "inputs.csv", "dots are missing from the pictures");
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
