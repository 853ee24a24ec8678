// The side channel.
#include "run/channel.h"

#include <string.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fail.h"
#include "binary/symbols.h"
#include "core/budget.h"
#include "core/segment.h"
#include "run/audit.h"
#include "run/script.h"

#define SITES_KEPT 32
#define LIBFUZZER_INTERRUPTED 72 // its exit status
#define TERMINATE(array) ((array)[sizeof(array) - 1] = '\0')

static __thread struct channel spent;
static __thread struct channel ready;

static bool create(struct channel *channel) {
    channel->shared = segment_create(sizeof *channel->shared, &channel->segment);
    if (!channel->shared)
        return false;
    struct record *record = &channel->shared->record;
    (void)!getrandom(&record->token, sizeof record->token, GRND_NONBLOCK);
    record->version = RECORD_VERSION;
    record->supervised = true;
    record->epoch = 1;
    record->input_size = record_tag(1, 0);
    EACH_RESOURCE (kind)
        record->sums[kind] = record_tag(1, 0);
    snprintf(channel->variable, sizeof channel->variable, RECORD_VALUE_FORMAT,
             (unsigned)channel->segment, (unsigned long long)record->token, (unsigned)getpid(),
             1ULL);
    return true;
}

bool channel_open(struct channel *channel) {
    *channel = ready;
    ready = (struct channel){0};
    return channel->shared || create(channel) || fail_errno("can't make System V shared memory");
}

void channel_close(struct channel *channel) {
    if (channel->shared)
        segment_detach(channel->shared);
    channel->shared = NULL;
}

void channel_set_aside(struct channel *channel) {
    channel_close(&spent);
    spent = *channel;
}

// It also touches the pages that every execution does, which the kernel then has ready.
void channel_work_ahead(void) {
    channel_close(&spent);
    if (ready.shared || !create(&ready))
        return;
    ready.shared->crash.state = ready.shared->paths->state = RECORD_FREE;
    EACH_RESOURCE (kind)
        ready.shared->trips[kind].state = RECORD_FREE;
}

void channel_finish_thread(void) {
    channel_close(&spent);
    channel_close(&ready);
}

bool channel_is_attached(const struct channel *channel) {
    struct shmid_ds status;
    return shmctl(channel->segment, IPC_STAT, &status) == 0 && status.shm_nattch > 1;
}

bool channel_is_owed_answer(const struct record_supervised *shared) {
    for (size_t i = 0; i < RECORD_PATHS_MAX && shared->paths[i].state != RECORD_FREE; i++)
        if (shared->paths[i].unanswered)
            return true;
    return false;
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
                          .still = stack->still,
                          .changed_registers = stack->changed_registers,
                          .changed_locals = stack->changed_locals,
                          .recursion = stack->recursion};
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

static struct site read_site(const struct record_supervised *shared,
                             const struct record_site *site) {
    FREED char *call = memory_copy(site->call, sizeof site->call);
    return (struct site){channel_stack(shared, &site->stack), site->bytes, site->largest,
                         memory_intern(call), (size_t)(site - shared->sites)};
}

static void read_burst(const struct record_supervised *shared, struct evidence *evidence) {
    evidence->burst_count = shared->burst_count;
    memcpy(evidence->burst_returns, shared->burst_returns, sizeof evidence->burst_returns);
    const struct record_stack *distinct[RECORD_BURST_MAX] = {0};
    for (size_t i = 0; i < budget_min(evidence->burst_count, RECORD_BURST_MAX); i++) {
        const struct record_stack *stack = &shared->burst[i];
        size_t j = 0;
        while (distinct[j] && memcmp(distinct[j]->frames, stack->frames, sizeof stack->frames) != 0)
            j++;
        if (!distinct[j])
            LIST_ADD(&evidence->burst, {channel_stack(shared, distinct[j] = stack), 0});
        evidence->burst.items[j].count++;
    }
}

static void read_trip(const struct record_supervised *shared, enum resource kind,
                      struct evidence *evidence) {
    evidence->finding = shared->trips[kind].finding;
    evidence->finding.kind = kind;
    TERMINATE(evidence->finding.call);
    TERMINATE(evidence->finding.what);
    evidence->trace = channel_stack(shared, &shared->trips[kind].stack);
    if (kind == RESOURCE_TIME) {
        read_burst(shared, evidence);
        for (size_t i = 0; i < budget_min(shared->sample_count, COUNT_OF(shared->samples)); i++)
            LIST_ADD(&evidence->samples, channel_stack(shared, &shared->samples[i]));
    }
    if (kind != RESOURCE_BYTES)
        return;
    const struct record_site *sites[RECORD_SITES_MAX];
    size_t count = 0;
    for (; count < RECORD_SITES_MAX && shared->sites[count].hash; count++)
        sites[count] = &shared->sites[count];
    qsort(sites, count, sizeof(const void *), compare_sites);
    for (size_t i = 0; i < budget_min(count, SITES_KEPT); i++)
        LIST_ADD(&evidence->sites, read_site(shared, sites[i]));
}

// In the foreground these come from the user, or from a reader that has had enough.
static bool is_request_to_end(int number) {
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT ||
           number == SIGPIPE || number == SIGALRM || number == SIGUSR1 || number == SIGUSR2;
}

// libFuzzer and the sanitizers turn a crash in the harness into an exit status, so an exit while a
// call of the harness is open is a crash. In the foreground, status 0 isn't: libFuzzer may be
// fuzzing there, and end normally after it has killed its own children in the middle of a call.
static bool has_exited_in_harness(const struct record_supervised *shared,
                                  const struct ending *ending) {
    int status = ending->status;
    return shared->open_calls && WIFEXITED(status) &&
           (WEXITSTATUS(status) || !ending->foreground) &&
           WEXITSTATUS(status) != LIBFUZZER_INTERRUPTED;
}

static bool has_crashed(const struct record_supervised *shared, const struct ending *ending) {
    if (shared->crash.state != RECORD_FREE || shared->crash.sanitizer_error[0] ||
        has_exited_in_harness(shared, ending))
        return true;
    return WIFSIGNALED(ending->status)
               ? !ending->foreground || !is_request_to_end(WTERMSIG(ending->status))
               : ending->crash_status && WEXITSTATUS(ending->status) == ending->crash_status;
}

// What the library could not find itself: time that it didn't see, and a budget that was broken
// under the input's true size. Returns RESOURCES if there is neither.
static enum resource judge_from_outside(const struct record_supervised *shared,
                                        const struct settings *settings,
                                        const struct ending *ending, struct outcome *outcome) {
    for (enum resource kind = 0; ending->has_shrunk && kind < RESOURCES; kind++)
        if (!shared->is_partial && shared->concluded &&
            outcome->used[kind] > outcome->allowed[kind])
            return kind;
    if (settings->clock != SETTINGS_CPU || ending->is_untimed)
        return RESOURCES;
    uint64_t unseen_ns =
        budget_max(ending->runaway_ns, audit_unseen_ns(shared, &ending->usage, outcome));
    outcome->used[RESOURCE_TIME] = budget_max(outcome->used[RESOURCE_TIME], unseen_ns);
    return unseen_ns ? RESOURCE_TIME : RESOURCES;
}

static void read_amounts(const struct record_supervised *shared, const struct settings *settings,
                         const struct ending *ending, struct outcome *outcome) {
    outcome->status = ending->status;
    outcome->top_pid = shared->record.top_pid;
    outcome->wall_ns = ending->wall_ns;
    outcome->was_stopped = shared->record.fatal_epoch || ending->was_too_large ||
                           ending->runaway_ns || ending->hung_ns;
    outcome->cpu_ns = audit_cpu_ns(&ending->usage);
    outcome->size_is_known = shared->record.input.source != RECORD_SOURCE_UNKNOWN;
    outcome->size = record_input_size(&shared->record);
    EACH_RESOURCE (kind) {
        outcome->allowed[kind] = resource_allowed(settings, kind, outcome->size);
        outcome->used[kind] =
            budget_max(shared->used[kind], record_value(shared->record.sums[kind]));
    }
    // A process that is killed can't report its time, so the kernel's figure stands in, though that
    // includes loading the program.
    if (!outcome->used[RESOURCE_TIME] && !(shared->is_partial && shared->concluded))
        outcome->used[RESOURCE_TIME] =
            settings->clock == SETTINGS_WALL ? ending->wall_ns : outcome->cpu_ns;
    outcome->unmeasured_kinds = shared->unmeasured_kinds;
    outcome->resident_peak = audit_resident_peak(shared, &ending->usage);
    outcome->edge_count = (uint32_t)budget_min(shared->edge_count, RECORD_EDGES_MAX);
    if (outcome->edge_count)
        outcome->edges = memory_copy(shared->edges, (outcome->edge_count + 7) / 8);
}

static struct evidence *start_evidence(const struct record_supervised *shared,
                                       const struct ending *ending, enum verdict verdict,
                                       struct outcome *outcome) {
    struct evidence *evidence = outcome->evidence = memory_zeroed(1, sizeof *evidence);
    outcome->verdict = verdict;
    evidence->input = shared->record.input;
    TERMINATE(evidence->input.name);
    evidence->waited_ns = ending->hung_ns;
    return evidence;
}

static void read_broken_budget(const struct record_supervised *shared, const struct ending *ending,
                               enum resource kind, struct outcome *outcome) {
    struct evidence *evidence = start_evidence(shared, ending, outcome_verdict_for(kind), outcome);
    struct record_finding *finding = &evidence->finding;
    read_trip(shared, kind, evidence);
    if (shared->trips[kind].state != RECORD_READY) {
        *finding = (struct record_finding){.used = outcome->used[kind],
                                           .kind = kind,
                                           .pid = shared->record.top_pid,
                                           .notes = RECORD_NOTE_FROM_OUTSIDE};
        snprintf(finding->what, sizeof finding->what, "%s", ending->what);
    }
    finding->resident_peak = outcome->resident_peak;
    if (finding->of_call) {
        outcome->used[kind] = finding->used;
        outcome->allowed[kind] = finding->allowed;
    } else if (ending->has_shrunk || (finding->notes & RECORD_NOTE_FROM_OUTSIDE)) {
        finding->input_size = outcome->size;
        finding->allowed = outcome->allowed[kind];
    }
    script_replace_evidence(&shared->scripts, kind, &outcome->evidence);
}

static void read_crash_or_hang(const struct record_supervised *shared, const struct ending *ending,
                               struct outcome *outcome) {
    struct evidence *evidence =
        start_evidence(shared, ending, ending->hung_ns ? VERDICT_HANG : VERDICT_CRASH, outcome);
    evidence->signal = shared->crash.signal          ? (int)(shared->crash.signal % NSIG)
                       : WIFSIGNALED(ending->status) ? WTERMSIG(ending->status)
                                                     : 0;
    memcpy(evidence->sanitizer_error, shared->crash.sanitizer_error,
           sizeof evidence->sanitizer_error - 1);
    if (shared->crash.state != RECORD_READY)
        return;
    evidence->trace = channel_stack(shared, &shared->crash.stack);
    evidence->is_overflow = shared->crash.is_overflow && !evidence->sanitizer_error[0];
    script_replace_evidence(&shared->scripts, RECORD_SCRIPT_END, &outcome->evidence);
}

// The last of the outcomes gets another, with the same amounts.
static struct outcome *add_next(struct outcome *last) {
    struct outcome *next = last->next = memory_copy(last, sizeof *last);
    next->next = NULL;
    next->edges = NULL;
    return next;
}

// An execution that goes on past a broken budget may fail in other ways too, and none of them may
// hide behind the first. Any other blow-up takes time as well, so time counts only if it is what
// stopped the execution. A crash or a hang counts unless we caused it, or a broken budget explains
// it.
static void read_other_failures(const struct record_supervised *shared, const struct ending *ending,
                                unsigned broken, struct outcome *outcome) {
    struct outcome *last = outcome;
    bool is_out_of_time =
        shared->overshoot > 1 && outcome_share_of(outcome, RESOURCE_TIME) >= shared->overshoot;
    if (outcome->evidence->finding.of_call)
        return;
    EACH_RESOURCE (kind)
        if (broken >> kind & 1 && outcome_verdict_for(kind) != outcome->verdict &&
            (kind != RESOURCE_TIME || is_out_of_time))
            read_broken_budget(shared, ending, kind, last = add_next(last));
    if (shared->record.fatal_epoch || ending->runaway_ns || ending->was_too_large ||
        (ending->hung_ns ? broken >> RESOURCE_TIME & 1 : !has_crashed(shared, ending)))
        return;
    read_crash_or_hang(shared, ending, add_next(last));
    if (broken >> RESOURCE_STACK & 1 && !strcmp(outcome_type(last->next), OUTCOME_OVERFLOW_TYPE)) {
        outcome_free(last->next);
        free(last->next);
        last->next = NULL;
    }
}

void channel_read(const struct record_supervised *shared, const struct settings *settings,
                  const struct ending *ending, struct outcome *outcome) {
    read_amounts(shared, settings, ending, outcome);
    unsigned broken = 0;
    EACH_RESOURCE (each)
        broken |= (unsigned)(shared->trips[each].state == RECORD_READY) << each;
    enum resource kind = resource_to_blame(broken);
    // A process that we had to kill hasn't crashed.
    bool crashed = !ending->runaway_ns && !ending->hung_ns && has_crashed(shared, ending);
    if (kind == RESOURCES && !crashed)
        kind = judge_from_outside(shared, settings, ending, outcome);
    if (kind < RESOURCES)
        read_broken_budget(shared, ending, kind, outcome);
    else if (crashed || ending->hung_ns)
        read_crash_or_hang(shared, ending, outcome);
    if (broken)
        read_other_failures(shared, ending, broken, outcome);
}
