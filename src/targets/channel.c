// The side channel.
#include "targets/channel.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "basics/fail.h"
#include "core/budget.h"
#include "targets/symbols.h"

#define SITES_KEPT 32
#define TERMINATE(array) ((array)[sizeof(array) - 1] = '\0')

bool channel_open(struct channel *channel) {
    int id = shmget(IPC_PRIVATE, sizeof *channel->shared, IPC_CREAT | 0600);
    channel->shared = id < 0 ? MAP_FAILED : shmat(id, NULL, 0);
    bool is_open = channel->shared != MAP_FAILED || fail_errno("can't make System V shared memory");
    if (id >= 0)
        shmctl(id, IPC_RMID, NULL);
    if (!is_open)
        return false;
    struct record *record = &channel->shared->record;
    (void)!getrandom(&record->token, sizeof record->token, GRND_NONBLOCK);
    record->version = RECORD_VERSION;
    record->supervised = true;
    record->epoch = 1;
    record->bytes = record->input_size = record_tag(1, 0);
    snprintf(channel->variable, sizeof channel->variable, RECORD_VALUE_FORMAT, (unsigned)id,
             (unsigned long long)record->token, (unsigned)getpid(), 1ULL);
    return true;
}

void channel_close(struct channel *channel) {
    shmdt(channel->shared);
}

uint64_t channel_input_size(const struct record_supervised *shared) {
    return budget_subtract(record_value(shared->record.input_size), 1);
}

const char *channel_path(const struct record_supervised *shared, size_t index) {
    if (index >= RECORD_PATHS_MAX || shared->paths[index].state != RECORD_READY)
        return NULL;
    const struct record_path *entry = &shared->paths[index];
    FREED char *path = memory_copy(entry->text, strnlen(entry->text, sizeof entry->text));
    return memory_intern(path);
}

struct trace channel_stack(const struct record_supervised *shared,
                           const struct record_stack *stack) {
    struct trace trace = {.repeats = stack->repeats,
                          .cycle_frame = stack->cycle_frame,
                          .cycle_end = stack->cycle_end,
                          .still = stack->still};
    for (size_t i = 0; i < budget_min(stack->depth, RECORD_FRAMES_MAX); i++) {
        const char *module = channel_path(shared, (size_t)(stack->frames[i] >> 48));
        LIST_ADD(&trace.frames, symbols_get(module ? module : "", record_value(stack->frames[i])));
    }
    return trace;
}

static int compare_sites(const void *a, const void *b) {
    const struct record_site *first = *(const struct record_site *const *)a;
    const struct record_site *second = *(const struct record_site *const *)b;
    int order = COMPARE(second->bytes, first->bytes);
    return order ? order : COMPARE(first, second);
}

static void read_trip(const struct record_supervised *shared, enum record_kind kind,
                      struct evidence *evidence) {
    evidence->finding = shared->trips[kind].finding;
    evidence->finding.kind = kind;
    TERMINATE(evidence->finding.call);
    TERMINATE(evidence->finding.what);
    evidence->trace = channel_stack(shared, &shared->trips[kind].stack);
    if (kind == RECORD_TIME) {
        evidence->burst_count = shared->burst_count;
        memcpy(evidence->burst_returns, shared->burst_returns, sizeof evidence->burst_returns);
        for (size_t i = 0; i < budget_min(shared->sample_count, RECORD_SAMPLES_MAX); i++)
            LIST_ADD(&evidence->samples, channel_stack(shared, &shared->samples[i]));
        return;
    }
    const struct record_site *sites[RECORD_SITES_MAX];
    size_t count = 0;
    for (; count < RECORD_SITES_MAX && shared->sites[count].hash; count++)
        sites[count] = &shared->sites[count];
    qsort(sites, count, sizeof(const void *), compare_sites);
    for (size_t i = 0; i < budget_min(count, SITES_KEPT); i++)
        LIST_ADD(&evidence->sites, {channel_stack(shared, &sites[i]->stack), sites[i]->bytes});
}

static enum verdict verdict_of(const struct record_supervised *shared, uint64_t waited_ns,
                               const struct outcome *outcome) {
    bool bytes = shared->trips[RECORD_BYTES].state == RECORD_READY;
    bool time = shared->trips[RECORD_TIME].state == RECORD_READY;
    // If both broke: the one at which the fuzzer would have stopped it.
    if (bytes || time)
        return bytes && (!time || !shared->time_broke_first) ? VERDICT_BYTES : VERDICT_TIME;
    if (waited_ns)
        return VERDICT_HANG;
    bool crashed = WIFSIGNALED(outcome->status) || shared->crash.state != RECORD_FREE;
    return shared->wants_crash && crashed ? VERDICT_CRASH : VERDICT_OK;
}

void channel_read(const struct record_supervised *shared, const struct settings *settings,
                  uint64_t waited_ns, struct outcome *outcome) {
    outcome->size_is_known = shared->record.input.source != RECORD_SOURCE_UNKNOWN;
    outcome->size = channel_input_size(shared);
    outcome->allowed[RECORD_BYTES] = settings_allowed_bytes(settings, outcome->size);
    outcome->allowed[RECORD_TIME] = settings_allowed_ns(settings, outcome->size);
    outcome->used[RECORD_BYTES] =
        budget_max(shared->used[RECORD_BYTES], record_value(shared->record.bytes));
    // A process that ends by _exit says nothing. The kernel's figure includes its loading.
    if (shared->concluded || shared->used[RECORD_TIME])
        outcome->used[RECORD_TIME] = shared->used[RECORD_TIME];
    outcome->verdict = verdict_of(shared, waited_ns, outcome);
    outcome->edge_count = (uint32_t)budget_min(shared->edge_count, RECORD_EDGES_MAX);
    if (outcome->edge_count)
        outcome->edges = memory_copy(shared->edges, (outcome->edge_count + 7) / 8);
    if (outcome->verdict == VERDICT_OK)
        return;

    struct evidence *evidence = outcome->evidence = memory_zeroed(1, sizeof *evidence);
    evidence->input = shared->record.input;
    TERMINATE(evidence->input.name);
    evidence->waited_ns = waited_ns;
    if (outcome->verdict == VERDICT_BYTES || outcome->verdict == VERDICT_TIME) {
        read_trip(shared, outcome->verdict == VERDICT_BYTES ? RECORD_BYTES : RECORD_TIME, evidence);
        if (evidence->finding.of_call) {
            outcome->used[evidence->finding.kind] = evidence->finding.used;
            outcome->allowed[evidence->finding.kind] = evidence->finding.allowed;
        }
        return;
    }
    evidence->signal =
        shared->crash.signal ? (int)(shared->crash.signal % NSIG) : WTERMSIG(outcome->status);
    memcpy(evidence->sanitizer_error, shared->crash.sanitizer_error,
           sizeof evidence->sanitizer_error - 1);
    if (shared->crash.state == RECORD_READY)
        evidence->trace = channel_stack(shared, &shared->crash.stack);
}
