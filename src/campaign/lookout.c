// Replays a campaign's findings while it runs.
#include "campaign/lookout.h"

#include <search.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/period.h"
#include "campaign/afl_folder.h"
#include "core/budget.h"
#include "report/harm.h"
#include "run/batch.h"
#include "run/corpus.h"
#include "run/execute.h"

#define NAP_US 100000

struct sighting {
    struct result result;
    struct stat status;
};

static int compare_sightings(const void *a, const void *b) {
    return outcome_compare_paths(a, b);
}

// `grow` tells of its own findings.
static void announce(struct lookout *lookout, const struct result *result) {
    struct finding *finding = finding_of(&result->outcome, &lookout->target->budget.settings);
    bool is_new = true;
    LIST_EACH (id, &lookout->ids)
        is_new &= *id != finding->id;
    FREED char *headline = harm_headline(&(struct defect){.shown = finding, .worst = finding});
    uint64_t found_ms = afl_folder_time_of(result->path);
    if (is_new)
        LIST_ADD(&lookout->ids, finding->id);
    if (is_new && found_ms >= lookout->earlier_ms &&
        !corpus_ends_with(result->path, CORPUS_INPUT_ENDING))
        inform("found after %s: %s", period_format(found_ms == BUDGET_NONE ? 0 : found_ms).text,
               headline);
    finding_free(finding);
}

static void look_at(struct lookout *lookout, const char *path) {
    struct sighting sighting = {.result.path = (char *)path};
    if (tfind(&sighting, &lookout->seen, compare_sightings) || stat(path, &sighting.status) != 0 ||
        !S_ISREG(sighting.status.st_mode) || !sighting.status.st_size)
        return;
    sighting.result.path = memory_string(path);
    sighting.result.is_judged = batch_judge_one(lookout->target, &sighting.result) &&
                                sighting.result.outcome.verdict != VERDICT_OK;
    if (sighting.result.is_judged)
        announce(lookout, &sighting.result);
    tsearch(memory_copy(&sighting, sizeof sighting), &lookout->seen, compare_sightings);
}

static void look_in(struct lookout *lookout, const char *parent, const char *name,
                    const char *ending) {
    FREED char *folder = memory_format("%s/%s", parent, name);
    string_list names = files_list(folder);
    LIST_EACH (each, &names) {
        FREED char *path = memory_format("%s/%s", folder, *each);
        if (!lookout->is_over && !interrupt_signal() && **each != '.' &&
            strcmp(*each, "README.txt") != 0 && corpus_ends_with(path, ending))
            look_at(lookout, path);
    }
    strings_free(&names);
}

static void *watch(void *argument) {
    struct lookout *lookout = argument;
    for (; !lookout->is_over && !interrupt_signal(); usleep(NAP_US)) {
        string_list instances = {0};
        look_in(lookout, lookout->folder, CORPUS_PROBED_FOLDER, "");
        look_in(lookout, lookout->folder, CORPUS_GROWN_FOLDER, CORPUS_INPUT_ENDING);
        afl_folder_find_instances(lookout->folder, &instances);
        LIST_EACH (instance, &instances) {
            look_in(lookout, *instance, "crashes", "");
            look_in(lookout, *instance, "hangs", "");
        }
        strings_free(&instances);
    }
    execute_finish_thread();
    return NULL;
}

void lookout_start(struct lookout *lookout) {
    lookout->has_thread = pthread_create(&lookout->thread, NULL, watch, lookout) == 0;
}

void lookout_stop(struct lookout *lookout) {
    lookout->is_over = true;
    if (lookout->has_thread)
        pthread_join(lookout->thread, NULL);
}

void lookout_hand_over(struct lookout *lookout, struct result *result) {
    struct sighting **found = tfind(result, &lookout->seen, compare_sightings);
    struct stat status;
    if (!found || !(*found)->result.is_judged || stat(result->path, &status) != 0 ||
        status.st_size != (*found)->status.st_size ||
        memcmp(&status.st_mtim, &(*found)->status.st_mtim, sizeof status.st_mtim) != 0)
        return;
    result->outcome = (*found)->result.outcome;
    result->is_judged = true;
    (*found)->result = (struct result){.path = (*found)->result.path};
}

static void free_sighting(void *argument) {
    struct sighting *sighting = argument;
    free(sighting->result.path);
    outcome_free(&sighting->result.outcome);
    free(sighting);
}

void lookout_free(struct lookout *lookout) {
    tdestroy(lookout->seen, free_sighting);
    free(lookout->ids.items);
}
