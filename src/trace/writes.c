// The budget of bytes written, by the kernel's count for each thread.
#include "trace/gauge.h"

#include "base/process_table.h"
#include "trace/breach.h"
#include "trace/job.h"

#define LOOK_NS (2 * UNITS_MS)

// A thread's own count has neither its siblings' writes nor those of the children that it has
// waited for, so no byte is counted twice.
static void count_writes(struct task *task, uint32_t notes) {
    static uint64_t total;
    if (!resource_is_on(&job.settings, RESOURCE_WRITTEN))
        return;
    FREED char *file = memory_format("task/%d/io", task->id);
    uint64_t written;
    if (process_table_number(task->id, file, "wchar", &written)) {
        uint64_t fresh = budget_subtract(written, task->written);
        task->written = written;
        if (fresh && task->process->image.program)
            breach_judge(task, RESOURCE_WRITTEN, total += fresh, notes);
    } else if (cpu_read(task->id, &(struct cpu){0}) &&
               !record_excuses_gap(job.record, RESOURCE_WRITTEN)) {
        // It is stopped, so the cause isn't that it has just ended.
        job_warn("bytes written are NOT counted in %s, because /proc/PID/io can't be read",
                 tasks_name(task));
    }
}

static uint64_t look(struct task *task) {
    count_writes(task, 0);
    return resource_is_on(&job.settings, RESOURCE_WRITTEN) ? LOOK_NS : BUDGET_NONE;
}

static void judge(struct task *task) {
    count_writes(task, RECORD_NOTE_AT_END);
}

const struct gauge writes_gauge = {.look = look, .judge = judge, .finish = judge};
