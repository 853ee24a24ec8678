// Samples of a script's stack.
#include "scripts/sample.h"

#include "core/budget.h"
#include "process/stopwatch.h"
#include "process/supervisor.h"
#include "report/evidence.h"
#include "scripts/copy.h"
#include "scripts/frames.h"
#include "scripts/runtime.h"
#include "sys/kernel.h"
#include "sys/proc.h"
#include "sys/signals.h"

// A run goes on to four times its allowance, so this gives it up to 16.
#define SAMPLES_PER_ALLOWANCE 5

static const struct script_runtime *const runtimes[] = {&python_runtime, &node_runtime};
static const struct script_runtime *runtime;

static bool find_runtime(void) {
    for (size_t i = 0; !runtime && i < sizeof runtimes / sizeof(void *); i++)
        runtime = module_lookup(runtimes[i]->symbol) ? runtimes[i] : NULL;
    return runtime;
}

static void read_and_end(void) {
    runtime->read_frames();
    copy_end();
}

static struct record_script_stack *filling;

static void read_if_in_script(void) {
    runtime->read_frames();
    if (filling->length)
        copy_end();
}

// A safe point may lie between two of the script's functions, so the copy keeps asking.
static void ask(void) {
    runtime->interrupt(read_if_in_script);
}

// Returns true in a copy that has to go on for a moment.
static bool fill(struct record_script_stack *stack, bool can_go_on) {
    frames_start(filling = stack);
    if (copy_make(NULL))
        read_and_end();
    // Asking takes a lock that the interrupted code may hold, so a second copy goes on a little
    // first.
    for (int is_second = 0; is_second < 2 && !stack->length && can_go_on && runtime->interrupt;
         is_second++)
        if (copy_make(ask)) {
            if (!is_second)
                ask();
            return true;
        }
    return false;
}

// A tick may come to a thread that only waits for the busy one. That one doesn't pass it on again.
static bool pass_to_busier_thread(void) {
    static _Atomic pid_t asked;
    if (asked == kernel_thread_id())
        return false;
    pid_t thread = proc_busier_thread(1);
    asked = thread;
    return thread && signals_send(thread, RECORD_SIGNAL_SPINNER);
}

// A sample stands for what has been used since the one before.
static bool take_sample(unsigned occasion, uint64_t used, uint64_t allowed) {
    static _Atomic pid_t sampler;
    struct record_scripts *scripts = &supervisor_record->scripts;
    // The next tick comes to another thread, whose report would end the process before the sample
    // is in.
    for (int waited_ms = 0; sampler && sampler != kernel_thread_id() && waited_ms < COPY_WAIT_MS;
         waited_ms++)
        kernel_sleep_a_millisecond();
    uint64_t sampled = scripts->sampled[occasion];
    if ((sampled && used <= budget_add(sampled, allowed / SAMPLES_PER_ALLOWANCE)) ||
        scripts->count >= RECORD_SCRIPT_SAMPLES_MAX ||
        !atomic_compare_exchange_strong(&sampler, &(pid_t){0}, kernel_thread_id()))
        return false;
    bool is_elsewhere = occasion == RESOURCE_TIME && find_runtime() && pass_to_busier_thread();
    scripts->sampled[occasion] = is_elsewhere ? sampled : budget_max(used, 1);
    uint32_t index = !is_elsewhere && find_runtime() ? scripts->count++ : RECORD_SCRIPT_SAMPLES_MAX;
    if (index < RECORD_SCRIPT_SAMPLES_MAX) {
        uint64_t since_ns = kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        struct record_script_stack *stack = &scripts->stacks[index];
        stack->occasion = occasion;
        stack->weight = budget_max(budget_subtract(used, budget_max(sampled, allowed)),
                                   allowed / SAMPLES_PER_ALLOWANCE + 1);
        scripts->under_way++;
        if (fill(stack, occasion < RESOURCES))
            return true;
        scripts->under_way--;
        stopwatch_leave_out(since_ns);
    }
    sampler = 0;
    return false;
}

void script_samples_start(void) {
    evidence_script_sampler = take_sample;
}
