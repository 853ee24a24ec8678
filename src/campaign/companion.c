// The searches that run beside a campaign's fuzzer.
#include "campaign/companion.h"

#include <dirent.h>
#include <inttypes.h>
#include <math.h>
#include <search.h>
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/terminal.h"
#include "campaign/afl_folder.h"
#include "run/corpus.h"
#include "run/libfuzzer.h"

#define EAGER_NS (60 * UNITS_SECOND) // as long as `grow` searches by itself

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
    take_from(companion, companion->fuzzer->seeds, stock);
    afl_folder_find_instances(companion->fuzzer->folder, &instances);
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

static void start_growing(struct companion *companion, unsigned threads) {
    const struct fuzzer *fuzzer = companion->fuzzer;
    const struct target *target = fuzzer->target;
    struct search *search = &companion->search;
    *search = (struct search){.target = target,
                              .folder = companion->folder =
                                  memory_format("%s/" CORPUS_GROWN_FOLDER, fuzzer->folder),
                              .jobs = threads,
                              .kinds = kinds_for(&target->budget.settings),
                              .dice = {fuzzer->earlier_ms},
                              .pace = &companion->grow_pace,
                              .restock = restock,
                              .context = companion};
    const char *dictionary =
        target->guard == &harness_guard ? libfuzzer_flag(target->command, "dict") : NULL;
    if (dictionary)
        stock_read_dictionary(&search->stock, dictionary);
    read_dictionaries(&search->stock, fuzzer->arguments);
    search_open(search);
    search_start(search);
}

static int compare_sizes(const void *a, const void *b) {
    int order =
        COMPARE(((const struct result *)a)->outcome.size, ((const struct result *)b)->outcome.size);
    return order ? order : outcome_compare_paths(a, b);
}

// The smallest seeds come first, since they are the soonest done.
static void *probe_seeds(void *argument) {
    struct companion *companion = argument;
    const struct fuzzer *fuzzer = companion->fuzzer;
    struct target target = target_copy(fuzzer->target);
    FREED char *log = memory_format("%s/logs/probe.log", fuzzer->folder);
    FREED char *output = memory_format("%s/" CORPUS_PROBED_FOLDER, fuzzer->folder);
    FREED struct probe *probe = memory_zeroed(1, sizeof *probe);
    probe->target = &target;
    probe->out = fopen(log, "we");
    probe->output = output;
    probe->executions_max = PROBER_EXECUTIONS_DEFAULT;
    probe->pace = &companion->probe_pace;
    result_list seeds = {0};
    companion->has_probing_failed =
        probe->out ? !corpus_add(&seeds, fuzzer->seeds) : !fail_errno("can't write %s", log);
    LIST_EACH (seed, &seeds)
        files_size(seed->path, &seed->outcome.size);
    LIST_SORT(&seeds, compare_sizes);
    companion->seed_count = seeds.count;
    for (size_t i = 0; i < seeds.count && !probe->pace->is_over && !interrupt_signal(); i++) {
        json_t *results = json_array();
        prober_run(probe, seeds.items[i].path, results);
        companion->probed += !probe->has_failed;
        companion->has_probing_failed |=
            probe->has_failed && !probe->pace->is_over && !interrupt_signal();
        json_decref(results);
    }
    if (probe->out)
        fclose(probe->out);
    outcome_free_results(&seeds);
    target_free(&target);
    execute_finish_thread();
    companion->has_probing_ended = true;
    return NULL;
}

void companion_start(struct companion *companion) {
    const struct fuzzer *fuzzer = companion->fuzzer;
    double cores = fuzzer->engine ? companion->percent * fuzzer->jobs / 100.0 : fuzzer->jobs;
    unsigned threads = (unsigned)ceil(cores);
    struct pace pace = {.share = cores / threads,
                        .eager_ns = companion->is_eager ? EAGER_NS : 0,
                        .earlier_ms = fuzzer->earlier_ms,
                        .started_ns = machine_now_ns()};
    companion->grow_pace = companion->probe_pace = pace;
    companion->probe_pace.eager_ns = EAGER_NS;
    FREED char *logs = memory_format("%s/logs", fuzzer->folder);
    companion->probes = companion->probes && files_make_folder(logs) &&
                        pthread_create(&companion->prober, NULL, probe_seeds, companion) == 0;
    if (companion->grows)
        start_growing(companion, threads);
}

bool companion_is_searching(const struct companion *companion) {
    return (companion->probes && !companion->has_probing_ended) ||
           (companion->grows && !search_is_over(&companion->search));
}

void companion_stop(struct companion *companion) {
    companion->grow_pace.is_over = companion->probe_pace.is_over = true;
    companion->search.is_ending = true;
}

static void finish_growing(struct companion *companion, uint64_t deadline_ns, string_list *doubts) {
    struct search *search = &companion->search;
    search_finish(search, deadline_ns);
    inform("growing %zu input%s took %" PRIu64 " executions, and found %zu pattern%s",
           search->stock.seeds.count, plural(search->stock.seeds.count),
           (uint64_t)search->executions, search->found.count, plural(search->found.count));
    if (search->has_failed)
        LIST_ADD(doubts, memory_string("growing failed, so its findings may be missing"));
    LIST_EACH (pattern, &search->unconfirmed)
        LIST_ADD(doubts,
                 memory_format("%s may grow: %s", pattern->path, pattern->outcome.unjudged));
    if (!companion->fuzzer->engine && search->patterns < SEARCH_PATTERNS_LEAST)
        LIST_ADD(doubts, memory_format("with no fuzzer, only %" PRIu64
                                       " patterns were tried; give it a longer --duration",
                                       (uint64_t)search->patterns));
    tdestroy(companion->taken, free);
    free(companion->folder);
    search_free(search);
}

void companion_finish(struct companion *companion, uint64_t deadline_ns, string_list *doubts) {
    if (companion->grows)
        finish_growing(companion, deadline_ns, doubts);
    if (companion->probes && pthread_join(companion->prober, NULL) == 0)
        inform("probing got through %zu of %zu seed%s; logs/probe.log has their fields",
               companion->probed, companion->seed_count, plural(companion->seed_count));
    if (companion->has_probing_failed)
        LIST_ADD(doubts, memory_string("probing failed, so its findings may be missing"));
    if (!companion->fuzzer->engine && !companion->grows && !companion->probed)
        LIST_ADD(doubts,
                 memory_string(
                     "with no fuzzer, no seed was probed to its end; give it a longer --duration"));
}
