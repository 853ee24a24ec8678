// The search as a part of a campaign.
#include "campaign/companion.h"

#include <dirent.h>
#include <inttypes.h>
#include <search.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/terminal.h"
#include "campaign/afl_folder.h"
#include "run/corpus.h"
#include "run/libfuzzer.h"

// afl-fuzz rewrites an entry as it trims it, so one that can't be read now is no error.
static void take_from(struct companion *companion, const char *folder, struct stock *stock) {
    DIR *entries = opendir(folder);
    FREED char *data = memory_zeroed(STOCK_SEED_MAX, 1);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        FREED char *path = memory_format("%s/%s", folder, entry->d_name);
        if (entry->d_name[0] == '.' || tfind(path, &companion->taken, strings_compare))
            continue;
        size_t size = files_read_start(path, data, STOCK_SEED_MAX);
        if (size) {
            tsearch(memory_string(path), &companion->taken, strings_compare);
            stock_add_seed(stock, data, size, NULL, NULL, NULL);
        }
    }
    if (entries)
        closedir(entries);
}

static void restock(void *context, struct stock *stock) {
    struct companion *companion = context;
    string_list instances = {0};
    take_from(companion, companion->seeds, stock);
    afl_folder_find_instances(companion->campaign, &instances);
    LIST_EACH (instance, &instances) {
        FREED char *queue = memory_format("%s/queue", *instance);
        take_from(companion, queue, stock);
    }
    strings_free(&instances);
}

// A campaign's finding must break the campaign's own budget, so only resources with a limit are
// searched, besides the stack, crashes and hangs. Output that grows with no limit set is still
// found, by the time that it takes.
static unsigned kinds_for(const struct settings *settings) {
    unsigned kinds = SIZES_STOPS | 1U << RESOURCE_STACK;
    EACH_RESOURCE (kind)
        kinds |= (unsigned)(resource_floor(settings, kind) != UINT64_MAX) << kind;
    return kinds;
}

// Reads the dictionaries that -x names. afl-fuzz also takes FILE@LEVEL, which names no file that
// exists, and so is skipped here.
static void read_dictionaries(struct stock *stock, const string_list *arguments) {
    bool is_next = false;
    LIST_EACH (word, arguments) {
        const char *name = is_next ? *word : text_after(*word, "-x");
        is_next = name && !*name;
        if (name && files_exists("%s", name))
            stock_read_dictionary(stock, name);
    }
}

void companion_start(struct companion *companion, unsigned percent, unsigned jobs,
                     const string_list *afl_arguments) {
    struct search *search = &companion->search;
    const struct target *target = search->target;
    const char *dictionary =
        target->guard == &harness_guard ? libfuzzer_flag(target->command, "dict") : NULL;
    if (dictionary)
        stock_read_dictionary(&search->stock, dictionary);
    read_dictionaries(&search->stock, afl_arguments);
    search->folder = companion->folder =
        memory_format("%s/" CORPUS_GROWN_FOLDER, companion->campaign);
    search->jobs = (percent * jobs + 99) / 100;
    search->share = percent * jobs / 100.0 / search->jobs;
    search->kinds = kinds_for(&search->target->budget.settings);
    search->dice.state = search->earlier_ms;
    search->restock = restock;
    search->context = companion;
    search_open(search);
    search_start(search);
}

void companion_finish(struct companion *companion) {
    struct search *search = &companion->search;
    search_finish(search);
    inform("growing %zu input%s took %" PRIu64 " executions, and found %zu pattern%s",
           search->stock.seeds.count, plural(search->stock.seeds.count),
           (uint64_t)search->executions, search->found.count, plural(search->found.count));
    if (search->has_failed)
        tell("warning: growing stopped early, for the reason above");
    tdestroy(companion->taken, free);
    free(companion->folder);
    search_free(search);
}
