// What happens past a budget.
#include "trace/breach.h"

#include <inttypes.h>
#include <signal.h>

#include "base/process_table.h"
#include "core/message.h"
#include "trace/job.h"
#include "trace/unwind.h"

bool breach_is_given(enum resource kind) {
    return job.record->record.reported_epoch[kind];
}

void breach_note_resident_peak(const struct task *task) {
    uint64_t kib = 0;
    process_table_number(task->id, "status", "VmHWM", &kib);
    record_raise(&job.record->resident_peak, kib * 1024);
}

static void log_report(const struct record_trip *trip) {
    static char buffer[80 * 1024];
    struct text text = TEXT_IN(buffer);
    message_add_head(&text, &trip->finding, &job.record->record.input, &job.settings);
    for (unsigned i = 0; i < trip->stack.depth; i++) {
        uint64_t module = trip->stack.frames[i] >> 48;
        uint64_t offset = record_value(trip->stack.frames[i]);
        text_format(&text, "    #%u 0x%" PRIx64 " (%s+0x%" PRIx64 ")\n", i, offset,
                    module < RECORD_PATHS_MAX ? job.record->paths[module].text : "<unknown module>",
                    offset);
    }
    message_add_recursion(&text, trip->stack.repeats);
    message_add_tail(&text, &trip->finding, &job.settings);
    job_log(buffer);
}

static void report(struct task *task, const struct record_finding *finding) {
    struct record *record = &job.record->record;
    struct record_trip *trip = &job.record->trips[finding->kind];
    breach_note_resident_peak(task);
    trip->finding = *finding;
    trip->finding.allowed = job_allowed(finding->kind);
    trip->finding.input_size = record_input_size(record);
    trip->finding.pid = (uint32_t)task->process->pid;
    trip->finding.resident_peak = job.record->resident_peak;
    struct text what = TEXT_IN(trip->finding.what);
    text_add(&what, tasks_name(task));
    struct stack stack = {0};
    if (tasks_halt(task) && finding->call[0])
        unwind_request(task, &stack, STACK_WALK_ALL);
    else
        unwind_anywhere(task, &stack, STACK_WALK_ALL);
    unwind_store(&trip->stack, &stack);
    if (finding->kind == RESOURCE_TIME && job.record->sample_count && unwind_is_go_overhead(&stack))
        trip->stack = job.record->samples[0];
    trip->state = RECORD_READY;
    record->reported_epoch[finding->kind] = record->epoch;
    log_report(trip);
}

// An execution goes on until `overshoot` times its allowance, to show the command line how far past
// the budget it would go.
static bool is_fatal(const struct record_finding *finding) {
    return job.settings.action != SETTINGS_LOG &&
           (job.settings.action != SETTINGS_FAIL || finding->kind != RESOURCE_BYTES) &&
           finding->used >= budget_multiply(job_allowed(finding->kind), job.record->overshoot);
}

// A thread that is killed while the filter holds it never makes its call.
void breach_give(struct task *task, struct record_finding finding) {
    record_raise(&job.record->used[finding.kind], finding.used);
    if (!breach_is_given(finding.kind))
        report(task, &finding);
    if (!is_fatal(&finding))
        return;
    job.is_over = true;
    job.record->record.fatal_epoch = job.record->record.epoch;
    EACH_PROCESS (leader) {
        breach_note_resident_peak(*leader);
        kill((*leader)->id, SIGKILL);
    }
}

void breach_judge(struct task *task, enum resource kind, uint64_t used, uint32_t notes) {
    if (!job.is_over)
        record_raise(&job.record->used[kind], used);
    if (job_is_over_budget(kind, used))
        breach_give(task, (struct record_finding){.kind = kind, .used = used, .notes = notes});
}

void breach_note_crash(struct task *task, int number) {
    struct record_crash *crash = &job.record->crash;
    if (!record_claim(&crash->state))
        return;
    struct stack stack;
    crash->signal = (uint32_t)number;
    crash->is_overflow = number && task->overflow;
    // Storing a stack needs its process's modules, which even the shortest walk opens.
    unwind_anywhere(task, &stack, crash->is_overflow ? 0 : STACK_WALK_ALL);
    unwind_store(&crash->stack, crash->is_overflow ? task->overflow : &stack);
    crash->state = RECORD_READY;
}
