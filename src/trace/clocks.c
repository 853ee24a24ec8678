// The budget of time.
#include "trace/gauge.h"

#include <string.h>

#include "base/machine.h"
#include "base/process_table.h"
#include "trace/breach.h"
#include "trace/job.h"
#include "trace/unwind.h"

// The CPU clock of another process moves only at the kernel's ticks.
#define LOOK_LEAST_NS UNITS_MS
#define BURST_UNWINDING_MAX_NS (500 * UNITS_MS) // a deep recursion makes each sample slow

struct clock_samples {
    uint64_t count;
    struct stack last;
    struct record_stack stored[RECORD_SAMPLES_MAX];
};

static pid_t burst_thread; // 0 unless a burst is under way

static uint64_t cpu_ns(const struct process *process) {
    struct timespec time = {0};
    clock_gettime(process->cpu_clock, &time);
    return (uint64_t)time.tv_sec * UNITS_SECOND + (uint64_t)time.tv_nsec;
}

// The wall clock leaves out the time for which we have held a thread to unwind it.
static uint64_t now_ns(const struct process *process) {
    return job.settings.clock == SETTINGS_WALL ? machine_now_ns() - unwind_spent_ns()
                                               : cpu_ns(process);
}

static uint64_t used_ns(const struct process *process) {
    return budget_subtract(now_ns(process), process->started_ns);
}

void clocks_start(struct process *process) {
    process->started_ns = now_ns(process);
    job.record->processes++;
}

// A thread that is stopped for the tracer counts as running, because it would be without us.
static bool is_running(const struct process_stat *thread) {
    return thread->state == 'R' || thread->state == 't';
}

static int compare_busiest_first(const void *a, const void *b) {
    const struct process_stat *first = a;
    const struct process_stat *second = b;
    int order = COMPARE(is_running(second), is_running(first));
    return order ? order : COMPARE(second->cpu_ns, first->cpu_ns);
}

static bool capture(const struct task *task, struct stack *stack) {
    if (!task || !tasks_halt(task))
        return false;
    unwind_anywhere(task, stack, STACK_WALK_QUICK);
    return !unwind_is_go_overhead(stack);
}

// Stops the busiest thread that is running the program's own code, and takes its stack. One that
// sleeps is left alone, because stopping it could end its system call with EINTR. If there is none,
// `fallback` gets the busiest of all.
static struct task *capture_busiest(const struct process *process, struct stack *stack,
                                    struct task **fallback) {
    process_list threads = process_table_threads(process->pid);
    LIST_SORT(&threads, compare_busiest_first);
    struct task *found = NULL;
    *fallback = NULL;
    LIST_EACH (thread, &threads) {
        struct task *task = thread->state == 'Z' ? NULL : tasks_find(thread->pid);
        *fallback = *fallback ? *fallback : task;
        if (!found && is_running(thread) && capture(task, stack))
            found = task;
    }
    free(threads.items);
    return found;
}

// `late` is where it goes in the record, if the time has run out; otherwise NULL.
static void take_sample(struct process *process, struct record_stack *late) {
    struct stack stack;
    if (!capture_busiest(process, &stack, &(struct task *){NULL}))
        return;
    if (!process->samples)
        process->samples = memory_zeroed(1, sizeof *process->samples);
    struct clock_samples *samples = process->samples;
    sample_compare(&stack, samples->count ? &samples->last : &stack);
    unwind_store(late ? late : &samples->stored[samples->count++ % RECORD_SAMPLES_MAX], &stack);
    samples->last = stack;
}

// Samples the thread that the burst follows. If that no longer runs the program's own code, the
// busiest thread takes its place, because a goroutine may move to another thread.
static void take_burst_sample(const struct process *process) {
    static struct sample_burst burst;
    struct stack stack;
    struct task *task = tasks_find(burst_thread);
    if (capture(task, &stack) ||
        (task = capture_busiest(process, &stack, &(struct task *){NULL}))) {
        unwind_store(&job.record->burst[job.record->burst_count % RECORD_BURST_MAX], &stack);
        burst_thread = sample_count_in_burst(job.record, &burst, &stack) ? task->id : 0;
    }
    if (unwind_spent_ns() > BURST_UNWINDING_MAX_NS)
        burst_thread = 0;
}

// The samples are stored first: once the verdict is there, the command line may read them.
static void judge(struct task *task, uint64_t used, uint32_t notes) {
    const struct clock_samples *samples = task->process->samples;
    if (samples && !breach_is_given(RESOURCE_TIME) && job_is_over_budget(RESOURCE_TIME, used)) {
        job.record->sample_count = (uint32_t)budget_min(samples->count, RECORD_SAMPLES_MAX);
        memcpy(job.record->samples, samples->stored, sizeof samples->stored);
    }
    breach_judge(task, RESOURCE_TIME, used, notes);
}

// A process can't use its time faster than on all the cores at once.
static uint64_t soonest_ns(uint64_t time_ns) {
    uint64_t speed = job.settings.clock == SETTINGS_WALL || tasks.count == 1
                         ? 1
                         : budget_min(machine_core_count(), tasks.count);
    return budget_max(time_ns / speed, LOOK_LEAST_NS);
}

// Each process has the allowance to itself, and its first thread stands for it.
static uint64_t look(struct task *leader) {
    struct process *process = leader->process;
    if (leader->id != process->pid || !process->image.program || process->has_crashed ||
        job.is_over)
        return BUDGET_NONE;
    uint64_t used = used_ns(process);
    bool was_given = breach_is_given(RESOURCE_TIME);
    struct task *fallback = NULL;
    struct task *busiest = !was_given && job_is_over_budget(RESOURCE_TIME, used)
                               ? capture_busiest(process, &(struct stack){0}, &fallback)
                               : NULL;
    busiest = busiest ? busiest : fallback;
    judge(busiest ? busiest : leader, used, 0);
    if (busiest && job.record->overshoot > 1 && job.settings.clock == SETTINGS_CPU)
        burst_thread = busiest->id;
    else if (burst_thread && process->pid == (pid_t)job.record->trips[RESOURCE_TIME].finding.pid)
        take_burst_sample(process);

    uint64_t allowed = job_allowed(RESOURCE_TIME);
    if (burst_thread && tasks_find((pid_t)job.record->trips[RESOURCE_TIME].finding.pid))
        return SAMPLE_BURST_INTERVAL_NS;
    if (allowed == BUDGET_NONE || (was_given && job.settings.action == SETTINGS_LOG))
        return BUDGET_NONE;
    if (breach_is_given(RESOURCE_TIME)) {
        struct record_stack *late =
            job.is_over ? NULL : sample_claim_late(job.record, used, allowed);
        if (late)
            take_sample(process, late);
        return soonest_ns(sample_wait_ns(used, allowed));
    }
    if (used >= process->next_sample_ns) {
        if (used >= allowed / 2)
            take_sample(process, NULL);
        process->next_sample_ns = used + sample_wait_ns(used, allowed);
    }
    return soonest_ns(budget_subtract(budget_min(process->next_sample_ns, allowed), used));
}

// A crashed process has spent time on its core dump by now, so its time is no longer judged.
static void judge_at_end(struct task *task) {
    if (!task->process->has_crashed)
        judge(task, used_ns(task->process), RECORD_NOTE_AT_END);
}

// A process spends time giving its memory back as it ends, and that shouldn't be charged. So it is
// judged here only if it wasn't seen on its way out, where it has been judged already.
static void finish(struct task *leader) {
    if (!leader->process->has_announced_end)
        judge_at_end(leader);
    job.record->seen_ns += cpu_ns(leader->process);
    job.record->ended++;
}

const struct gauge clocks_gauge = {.look = look, .judge = judge_at_end, .finish = finish};
