// What the library tells the command line that started it.
#include "process/supervisor.h"

#include <string.h>
#include <sys/resource.h>

#include "core/budget.h"
#include "core/message.h"
#include "process/shared_record.h"
#include "sys/kernel.h"
#include "sys/module.h"
#include "sys/proc.h"

struct record_supervised *supervisor_record;

// Two processes may add the same path at once; that only costs an entry.
unsigned supervisor_index_of(const char *path, enum record_path_use use) {
    for (unsigned i = 0; i < RECORD_PATHS_MAX; i++) {
        struct record_path *entry = &supervisor_record->paths[i];
        if (record_claim(&entry->state)) {
            struct text text = TEXT_IN(entry->text);
            text_add(&text, path);
            entry->use = use;
            entry->state = RECORD_READY;
            return i;
        }
        if (entry->state == RECORD_READY && entry->use == use &&
            !strncmp(entry->text, path, sizeof entry->text - 1))
            return i;
        // The last quarter is kept for modules. Its first entry counts for all further programs.
        if (use != RECORD_PATH_MODULE && i == RECORD_PATHS_MAX / 4 * 3)
            return i;
    }
    return RECORD_NO_MODULE;
}

void supervisor_start(void) {
    supervisor_record = (struct record_supervised *)shared_record;
    supervisor_record->loaded++;
    kernel_show_calls_in(&supervisor_record->own_call);
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        supervisor_note_mapping(module_span_of((uintptr_t)map->l_ld).size);
}

static void raise_to(_Atomic uint64_t *most, uint64_t amount) {
    uint64_t seen = *most;
    while (seen < amount && !atomic_compare_exchange_weak(most, &seen, amount))
        continue;
}

void supervisor_note_mapping(uint64_t length) {
    static _Atomic uint64_t mapped;
    if (supervisor_record)
        raise_to(&supervisor_record->mapped_bytes, atomic_fetch_add(&mapped, length) + length);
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
        raise_to(&supervisor_record->used[kind], amount);
}

void supervisor_note_resident_peak(void) {
    if (supervisor_record)
        raise_to(&supervisor_record->resident_peak, proc_resident_peak());
}

bool supervisor_excuses_gap(enum resource kind) {
    if (!supervisor_record || !(supervisor_record->optional_kinds >> kind & 1))
        return false;
    supervisor_record->unmeasured_kinds |= 1U << kind;
    return true;
}

void supervisor_note_warning(const char *line) {
    supervisor_record->not_guarding |= message_tells_of_gap(line);
    uint32_t length = (uint32_t)strlen(line);
    uint32_t start = atomic_fetch_add(&supervisor_record->warnings_length, length);
    if (start + length < sizeof supervisor_record->warnings)
        memcpy(supervisor_record->warnings + start, line, length);
}

void supervisor_answer_program(unsigned index) {
    _Atomic uint32_t *unanswered = &supervisor_record->paths[index % RECORD_PATHS_MAX].unanswered;
    uint32_t count = *unanswered;
    while (count && !atomic_compare_exchange_weak(unanswered, &count, count - 1))
        continue;
}
