// Waits for an execution to end, and decides when it has gone on too long.
#include "run/watch.h"

#include <poll.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/process.h"
#include "core/budget.h"
#include "core/units.h"
#include "run/family.h"
#include "run/relay.h"

#define HANG_FACTOR 10
#define UNTIMED_FACTOR 10 // hashing makes a target that writes much several times slower
// A target that is busy, or only starved of a core, gets this much longer to reach a real verdict.
#define BUSY_GRACE_FACTOR 4
#define BUSY_GRACE_MIN_NS (5 * UNITS_SECOND)
#define SETUP_LIMIT_NS (60 * UNITS_SECOND) // a harness's set-up has no budget to go by
#define LOOKS_PER_LIMIT 8
#define LATE_WAKE_NS (100 * UNITS_MS)
#define IDLE_REST_NS UNITS_SECOND
#define MEMORY_LOOK_MS 5
#define MEMORY_LEAST (16 * BUDGET_MIB) // what a program may have resident without requesting any

static uint64_t allowed_ns(const struct watch *watch) {
    return resource_allowed(&watch->target->budget.settings, RESOURCE_TIME,
                            record_input_size(&watch->channel->shared->record));
}

static uint64_t limit_ns(const struct watch *watch) {
    const struct record_supervised *shared = watch->channel->shared;
    uint64_t least_ns = shared->has_setup && !shared->iterations ? SETUP_LIMIT_NS : 0;
    uint64_t limit = watch->target->hang_after_ns
                         ? watch->target->hang_after_ns
                         : budget_max(budget_multiply(allowed_ns(watch), HANG_FACTOR), least_ns);
    return budget_multiply(limit, watch->is_untimed ? UNTIMED_FACTOR : 1);
}

static uint64_t busy_limit_ns(const struct watch *watch) {
    return watch->target->hang_after_ns
               ? limit_ns(watch)
               : budget_max(budget_multiply(limit_ns(watch), BUSY_GRACE_FACTOR), BUSY_GRACE_MIN_NS);
}

// Sleeps until `pidfd` is readable, there is output, or the time is up. Returns whether it read
// any.
static bool sleep_and_read(struct watch *watch, int pidfd, uint64_t most_ms) {
    struct pollfd waited[] = {
        {pidfd, POLLIN, 0}, {watch->output, POLLIN, 0}, {interrupt_fd(), POLLIN, 0}};
    poll(waited, COUNT_OF(waited), (int)most_ms);
    // A process that has ended becomes ours to wait for only when its tracer has let go of it.
    if (waited[0].revents && watch->channel->tracer)
        waitid(P_PID, (id_t)watch->pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
    if (!waited[1].revents)
        return false;
    char chunk[65536];
    ssize_t length = read(watch->output, chunk, sizeof chunk);
    if (length > 0) {
        watch->output_hash = hash_bytes(watch->output_hash, chunk, (size_t)length);
        watch->output_size += (uint64_t)length;
    } else {
        close(watch->output);
        watch->output = -1;
    }
    return length > 0;
}

void watch_drain(struct watch *watch) {
    while (watch->output >= 0 && sleep_and_read(watch, -1, 0))
        continue;
}

bool watch_is_abandoned(const struct watch *watch) {
    return interrupt_signal() || (watch->is_called_off && *watch->is_called_off);
}

static bool is_over(const struct watch *watch) {
    return process_has_ended(watch->pid) || watch_is_abandoned(watch) || watch->is_too_large;
}

static bool may_overshoot(const struct watch *watch) {
    return watch->channel->shared->overshoot > 1;
}

// Requests past the budget are granted only to learn how far they would go. The finding is made by
// then, so there is no reason to let them be used.
static void look_at_memory(struct watch *watch) {
    const struct record_trip *trip = &watch->channel->shared->trips[RESOURCE_BYTES];
    // A copy that is made for a script's frames would count all its memory once more.
    if (!may_overshoot(watch) || trip->state != RECORD_READY ||
        watch->channel->shared->scripts.under_way)
        return;
    process_list family = family_list(watch->pid, watch->channel);
    uint64_t resident = family_resident_bytes(&family);
    watch->is_too_large = !watch->channel->shared->scripts.under_way &&
                          resident > budget_max(trip->finding.allowed, MEMORY_LEAST);
    if (watch->is_too_large) // they will be killed, and so can't say it themselves
        watch->channel->shared->resident_peak = resident;
    free(family.items);
}

// Sleeps for a part of the limit. Returns how much of that counts towards it: none if we woke far
// too late, because then we were stopped, as by Ctrl-Z, and the target perhaps with us. None counts
// either if it is our own tracer that keeps the target from going on.
static uint64_t sleep_a_while(struct watch *watch) {
    uint64_t step_ns = budget_min(limit_ns(watch) / LOOKS_PER_LIMIT + UNITS_MS, UNITS_SECOND);
    uint64_t started_ns = machine_now_ns();
    uint64_t slept_ns = 0;
    uint64_t most_ms = watch->pidfd < 0 ? 1 : may_overshoot(watch) ? MEMORY_LOOK_MS : BUDGET_NONE;
    for (; slept_ns < step_ns && !is_over(watch); slept_ns = machine_now_ns() - started_ns) {
        sleep_and_read(watch, watch->pidfd,
                       budget_min((step_ns - slept_ns) / UNITS_MS + 1, most_ms));
        if (!is_over(watch))
            look_at_memory(watch);
    }
    return slept_ns > step_ns + LATE_WAKE_NS || watch->channel->shared->is_held ? 0 : slept_ns;
}

// Returns the CPU time of a process that is far past its allowance with no verdict, or 0. The
// library's timer would have stopped it long before, so the timer must have been lost.
static uint64_t find_runaway(const struct watch *watch, const process_list *family) {
    const struct record_supervised *shared = watch->channel->shared;
    uint64_t cpu_ns = family_most_cpu_ns(family);
    bool is_judged = watch->target->budget.settings.clock == SETTINGS_CPU && !watch->is_untimed &&
                     !shared->is_partial && !shared->record.reported_epoch[RESOURCE_TIME];
    return is_judged && cpu_ns > budget_add(budget_multiply(allowed_ns(watch), BUDGET_CLEAR_MISS),
                                            LATE_WAKE_NS)
               ? cpu_ns
               : 0;
}

// Whether nothing in the execution is at work. It looks twice, because one look may catch a
// pipeline between two of its steps. A script's short children may escape both looks, but they
// raise the record's count of processes.
static bool is_idle(struct watch *watch, const process_list *family, uint32_t processes_before) {
    if (family_is_busy(family) || sleep_and_read(watch, watch->pidfd, 20))
        return false;
    process_list again = family_list(watch->pid, watch->channel);
    bool is_busy = family_is_busy(&again);
    free(again.items);
    return !is_busy && watch->channel->shared->processes == processes_before;
}

static bool is_excused(const struct watch *watch, const process_list *family) {
    if (!watch->foreground)
        return false;
    if (watch->channel->shared->record.pipe_state == RECORD_PIPE_ASKED)
        return true;
    return family_waits_for_others(family);
}

void watch_top(struct watch *watch) {
    uint64_t waited_ns = 0;
    uint64_t excused_ns = 0;
    while (!watch->hung_ns && !watch->runaway_ns) {
        uint32_t processes = watch->channel->shared->processes;
        uint32_t iterations = watch->channel->shared->iterations;
        uint64_t slept_ns = sleep_a_while(watch);
        if (is_over(watch))
            return;
        // `run` may be given a loop over many inputs, each of which has the limit to itself.
        if ((watch->foreground || !iterations) && watch->channel->shared->iterations != iterations)
            waited_ns = slept_ns = 0;
        process_list family = family_list(watch->pid, watch->channel);
        bool waits_for_others = is_excused(watch, &family);
        *(waits_for_others ? &excused_ns : &waited_ns) += slept_ns;
        if (waits_for_others && excused_ns > limit_ns(watch) && relay_is_starved() &&
            !watch->channel->shared->record.piped_size)
            tell_once("waiting for standard input; if it isn't the input, add </dev/null");
        watch->runaway_ns = find_runaway(watch, &family);
        if (waited_ns > limit_ns(watch) && !waits_for_others &&
            (waited_ns > busy_limit_ns(watch) || is_idle(watch, &family, processes)) &&
            !is_over(watch))
            watch->hung_ns = waited_ns;
        free(family.items);
    }
}

// A process in the middle of an exec has let go of the record, and has yet to answer.
static bool may_have_rest(const struct watch *watch) {
    return channel_is_attached(watch->channel) || channel_is_owed_answer(watch->channel->shared);
}

// It ends even where there is no limit, because a daemon may work for ever.
static uint64_t rest_limit_ns(const struct watch *watch) {
    return busy_limit_ns(watch) == BUDGET_NONE ? BUSY_GRACE_MIN_NS : busy_limit_ns(watch);
}

void watch_the_rest(struct watch *watch) {
    // A target that leaves an idle helper behind each time is waited for only once.
    static _Atomic bool has_waited_in_vain;
    uint64_t started_ns = machine_now_ns();
    uint64_t busy_ns = started_ns;
    for (uint64_t nap_ms = 1; may_have_rest(watch); nap_ms = budget_min(2 * nap_ms, 32)) {
        sleep_and_read(watch, -1, nap_ms);
        process_list family = family_list(watch->pid, watch->channel);
        uint64_t now_ns = machine_now_ns();
        busy_ns = family_is_busy(&family) ? now_ns : busy_ns;
        watch->runaway_ns = find_runaway(watch, &family);
        bool is_empty = !family.count && !channel_is_attached(watch->channel);
        bool gives_up = now_ns - busy_ns > (has_waited_in_vain ? 5 * UNITS_MS : IDLE_REST_NS) ||
                        now_ns - started_ns > rest_limit_ns(watch);
        if (gives_up && !is_empty) {
            snprintf(watch->left_running, sizeof watch->left_running, "%s",
                     family.count ? family.items->name : "a process");
            has_waited_in_vain = true;
        }
        free(family.items);
        look_at_memory(watch);
        if (is_empty || gives_up || watch->is_too_large || watch->runaway_ns ||
            watch_is_abandoned(watch) || watch->channel->shared->record.fatal_epoch)
            return;
    }
}
