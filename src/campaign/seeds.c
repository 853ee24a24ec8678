// A campaign's seeds.
#include "campaign/seeds.h"

#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/hash.h"
#include "campaign/afl_folder.h"
#include "core/budget.h"
#include "report/outcome_text.h"
#include "run/batch.h"
#include "run/corpus.h"

// Named by its content too, so that another seed of the same name never takes its place.
static bool keep_seed(const char *seed, const char *folder) {
    uint64_t hash = HASH_START;
    if (!files_hash(seed, &hash) || !files_make_folder(folder))
        return false;
    FREED char *path =
        memory_format("%s/%08" PRIx32 "-%.150s", folder, (uint32_t)hash, files_base_name(seed));
    return files_write_copy(path, seed);
}

static bool has_queue(const struct triage *triage) {
    string_list instances = {0};
    afl_folder_find_instances(triage->folder, &instances);
    size_t count = 0;
    LIST_EACH (instance, &instances)
        count += afl_folder_count(*instance, "queue");
    strings_free(&instances);
    return count;
}

// `given` is NULL for the campaign's own queue.
static bool sort_from(const struct triage *triage, const char *given, struct fuzzer *fuzzer,
                      size_t *usable) {
    FREED char *failing = memory_format("%s/failing-seeds", triage->folder);
    result_list seeds = {0};
    struct batch batch = {.target = triage->target, .jobs = triage->request.jobs};
    bool is_resumed = !given || !strcmp(given, "-");
    FREED char *source = is_resumed ? NULL : realpath(given, NULL);
    FREED char *inside = memory_format("%s/", triage->folder);
    bool is_well = corpus_add(&seeds, is_resumed ? triage->folder : source ? source : given);
    if (!is_resumed && fuzzer->engine == &afl_engine &&
        files_is_folder("%s/campaign/default/queue", triage->folder))
        inform("afl-fuzz goes on from its queue, so the seeds are only checked");
    // Without seeds the queue takes their place. The campaign's own findings are kept already.
    size_t kept = 0;
    LIST_EACH (seed, &seeds)
        if (text_after(seed->path, inside) && afl_folder_is_finding(seed->path))
            free(seed->path);
        else
            seeds.items[kept++] = *seed;
    seeds.count = kept;
    is_well = is_well && batch_run(&batch, &seeds) && batch_is_judged(&seeds);
    for (struct result *seed = seeds.items; is_well && seed < seeds.items + seeds.count; seed++) {
        const struct outcome *outcome = &seed->outcome;
        bool is_good = outcome->verdict == VERDICT_OK;
        if (!is_good && text_after(seed->path, inside))
            continue;
        FREED char *headline = outcome_headline(outcome, &triage->target->budget.settings);
        if (!is_good)
            inform("the seed %s is kept as a finding: %s", seed->path, headline);
        else
            fuzzer->slowest_seed_ns =
                budget_max(fuzzer->slowest_seed_ns, outcome->used[RESOURCE_TIME]);
        *usable += is_good && outcome->size;
        is_well = keep_seed(seed->path, is_good ? fuzzer->seeds : failing);
    }
    outcome_free_results(&seeds);
    return is_well;
}

bool seeds_sort(const struct triage *triage, const char *given, struct fuzzer *fuzzer,
                size_t *usable) {
    fuzzer->seeds = cleanup_make_folder("seeds");
    return fuzzer->seeds && sort_from(triage, given, fuzzer, usable) &&
           (*usable || !given || !has_queue(triage) || sort_from(triage, NULL, fuzzer, usable));
}

bool seeds_keep_as_queue(const struct fuzzer *fuzzer) {
    FREED char *queue = memory_format("%s/campaign/seeds/queue", fuzzer->folder);
    FREED char *crashes = memory_format("%s/campaign/seeds/crashes", fuzzer->folder);
    string_list names = files_list(fuzzer->seeds);
    bool is_well = files_make_folder(queue) && files_make_folder(crashes);
    LIST_EACH (name, &names) {
        FREED char *seed = memory_format("%s/%s", fuzzer->seeds, *name);
        FREED char *copy = memory_format("%s/%s", queue, *name);
        is_well = is_well && files_write_copy(copy, seed);
    }
    strings_free(&names);
    return is_well;
}

bool seeds_exist(const struct fuzzer *fuzzer) {
    string_list names = files_list(fuzzer->seeds);
    size_t count = names.count;
    strings_free(&names);
    return count;
}
