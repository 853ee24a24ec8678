// A custom mutator for AFL++ that finds and pushes the size fields of new queue entries.
//
// afl-fuzz asks for one input at a time, so the search runs as a coroutine: it hands an input over,
// and at the next call reads what the target requested for it.
#include <string.h>
#include <ucontext.h>

#include "base/fail.h"
#include "base/hash.h"
#include "core/budget.h"
#include "core/segment.h"
#include "probe/locate.h"

#define EXPORT __attribute__((visibility("default")))
#define STACK_SIZE (1 << 20)
#define RUNS_MAX 1000
#define SEEN_BITS (1 << 23)

struct mutator {
    struct profile *profile;
    ucontext_t fuzzer;
    ucontext_t search;
    bool is_searching;
    bool must_stop;
    const uint8_t *data; // the queue entry at first, and then each input to run
    size_t size;
    uint8_t seen[SEEN_BITS / 8];
    char stack[STACK_SIZE];
};

EXPORT void *afl_custom_init(void *afl, unsigned seed);
EXPORT unsigned afl_custom_fuzz_count(void *unused, const uint8_t *data, size_t size);
EXPORT size_t afl_custom_fuzz(void *unused, uint8_t *data, size_t size, const uint8_t **output,
                              uint8_t *other, size_t other_size, size_t most);
EXPORT const char *afl_custom_describe(void *unused, size_t most);
EXPORT void afl_custom_deinit(void *unused);

static struct mutator mutator;

static bool is_new(uint64_t hash) {
    uint8_t *byte = &mutator.seen[(hash >> 8) % SEEN_BITS / 8];
    bool was_seen = *byte >> hash % 8 & 1;
    *byte |= (uint8_t)(1 << hash % 8);
    return !was_seen;
}

static const struct profile *run(void *unused, const uint8_t *data, size_t size, int *status) {
    (void)unused;
    *status = 0; // afl-fuzz doesn't tell a mutator how the target exited
    memset(mutator.profile, 0, sizeof *mutator.profile);
    mutator.profile->is_wanted = true;
    mutator.data = data;
    mutator.size = size;
    swapcontext(&mutator.search, &mutator.fuzzer);
    mutator.profile->is_wanted = false;
    return mutator.must_stop ? NULL : mutator.profile;
}

// Most entries reach the same call sites as an earlier one, and have the same fields.
static void search(void) {
    struct experiment experiment = {.run = run, .runs_max = RUNS_MAX};
    bool has_run = experiment_start(&experiment, mutator.data, mutator.size);
    if (has_run && !experiment.baseline.is_over_budget &&
        is_new(experiment_effect(&experiment, &experiment.baseline))) {
        experiment_find_checksums(&experiment);
        locate_fields(&experiment);
        free(locate_push(&experiment).reaches.items);
    }
    experiment_free(&experiment);
    mutator.is_searching = false;
}

static void stop_searching(void) {
    mutator.must_stop = true;
    while (mutator.is_searching)
        swapcontext(&mutator.fuzzer, &mutator.search);
    mutator.must_stop = false;
}

// The fork server starts after this, and inherits the variable.
void *afl_custom_init(void *afl, unsigned seed) {
    (void)afl, (void)seed;
    int id;
    mutator.profile = segment_create(sizeof *mutator.profile, &id);
    if (!mutator.profile) {
        fail_errno("the mutator can't make System V shared memory");
        exit(1);
    }
    FREED char *value = memory_format("%x", (unsigned)id);
    setenv(PROFILE_VARIABLE, value, 1);
    return &mutator;
}

unsigned afl_custom_fuzz_count(void *unused, const uint8_t *data, size_t size) {
    (void)unused;
    stop_searching();
    if (!is_new(hash_bytes(HASH_START, data, size)))
        return 0;
    getcontext(&mutator.search);
    mutator.search.uc_stack = (stack_t){.ss_sp = mutator.stack, .ss_size = sizeof mutator.stack};
    mutator.search.uc_link = &mutator.fuzzer;
    makecontext(&mutator.search, search, 0);
    mutator.data = NULL;
    return RUNS_MAX + 1;
}

// afl-fuzz runs nothing for a size of 0, which is how the stage ends early.
size_t afl_custom_fuzz(void *unused, uint8_t *data, size_t size, const uint8_t **output,
                       uint8_t *other, size_t other_size, size_t most) {
    (void)unused, (void)other, (void)other_size;
    if (!mutator.data && mutator.search.uc_link) {
        mutator.is_searching = true;
        mutator.data = data;
        mutator.size = size;
    }
    if (mutator.is_searching)
        swapcontext(&mutator.fuzzer, &mutator.search);
    *output = mutator.is_searching ? mutator.data : data;
    return mutator.is_searching ? budget_min(mutator.size, most) : 0;
}

const char *afl_custom_describe(void *unused, size_t most) {
    (void)unused, (void)most;
    return "op:hints";
}

void afl_custom_deinit(void *unused) {
    (void)unused;
    stop_searching();
}
