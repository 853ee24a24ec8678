// What the library tells the command line that started it.
#include "process/supervisor.h"

#include <sys/resource.h>

#include "core/budget.h"
#include "process/shared_record.h"
#include "sys/kernel.h"
#include "sys/module.h"
#include "sys/proc.h"

struct record_supervised *supervisor_record;

void supervisor_start(void) {
    supervisor_record = (struct record_supervised *)shared_record;
    supervisor_record->loaded++;
    kernel_show_calls_in(&supervisor_record->own_call);
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        supervisor_note_mapping(module_span_of((uintptr_t)map->l_ld).size);
}

void supervisor_note_mapping(uint64_t length) {
    static _Atomic uint64_t mapped;
    if (supervisor_record)
        record_raise(&supervisor_record->mapped_bytes, atomic_fetch_add(&mapped, length) + length);
}

void supervisor_note_partial(void) {
    if (supervisor_record)
        supervisor_record->is_partial = true;
}

void supervisor_note_timed_process(void) {
    if (supervisor_record)
        supervisor_record->processes++;
}

static uint64_t main_stack_limit(void) {
    uint64_t limits[2] = {0};
    KERNEL_CALL(SYS_prlimit64, 0, RLIMIT_STACK, 0, (long)limits);
    return budget_min(limits[0], RECORD_VALUE_MAX);
}

void supervisor_note_process_end(void) {
    if (!supervisor_record)
        return;
    supervisor_note_mapping(main_stack_limit());
    uint64_t used_ns = kernel_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    if (used_ns) {
        supervisor_record->seen_ns += used_ns;
        supervisor_record->ended++;
    }
}

void supervisor_note_use(enum resource kind, uint64_t amount) {
    if (supervisor_record)
        record_raise(&supervisor_record->used[kind], amount);
}

void supervisor_note_resident_peak(void) {
    if (supervisor_record)
        record_raise(&supervisor_record->resident_peak, proc_resident_peak());
}

bool supervisor_excuses_gap(enum resource kind) {
    return supervisor_record && record_excuses_gap(supervisor_record, kind);
}

void supervisor_answer_program(unsigned index) {
    _Atomic uint32_t *unanswered = &supervisor_record->paths[index % RECORD_PATHS_MAX].unanswered;
    uint32_t count = *unanswered;
    while (count && !atomic_compare_exchange_weak(unanswered, &count, count - 1))
        continue;
}
