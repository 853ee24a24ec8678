// Stores stacks and findings in the record.
#include "report/evidence.h"

#include "process/engine.h"
#include "process/supervisor.h"
#include "sys/exclusive.h"
#include "sys/kernel.h"
#include "sys/sanitizer.h"
#include "sys/signals.h"
#include "sys/stack_area.h"

static _Atomic pid_t ending_pid;
LARGE static struct stack last_stack;
static void (*note_usage)(void);

bool (*evidence_script_sampler)(unsigned occasion, uint64_t used, uint64_t allowed);

bool evidence_sample_script(unsigned occasion, uint64_t used, uint64_t allowed) {
    return supervisor_record && evidence_script_sampler &&
           evidence_script_sampler(occasion, used, allowed);
}

void evidence_note_last_usage(void) {
    if (!supervisor_record)
        return;
    note_usage();
    supervisor_note_resident_peak();
}

bool evidence_is_final(void) {
    return ending_pid && ending_pid == kernel_process_id();
}

void evidence_store_stack(struct record_stack *stored, const struct stack *stack) {
    for (unsigned i = 0; i < stack->depth; i++) {
        struct module module;
        uintptr_t address = stack->frames[i];
        stored->frames[i] =
            module_find(address, &module)
                ? record_tag(record_index_of(supervisor_record, stack_path_of(&module),
                                             RECORD_PATH_MODULE),
                             address - module.base)
                : record_tag(RECORD_NO_MODULE, address);
    }
    sample_store_shape(stored, stack);
}

void evidence_store_trip(const struct record_finding *finding, const struct stack *stack) {
    struct record_trip *trip = &supervisor_record->trips[finding->kind];
    if (!record_claim(&trip->state))
        return;
    trip->finding = *finding;
    evidence_store_stack(&trip->stack, stack);
    trip->state = RECORD_READY;
}

static void note_sanitizer_error(void) {
    if (!sanitizer_error()[0])
        return;
    struct text text = TEXT_IN(supervisor_record->crash.sanitizer_error);
    text_add(&text, sanitizer_error());
}

static bool is_exhausted(const struct stack *stack) {
    return stack->interrupted_pointer && stack_area_is_exhausted(stack->interrupted_pointer);
}

static bool store_interrupted_stack(const void *number) {
    struct record_crash *crash = &supervisor_record->crash;
    crash->signal = (uint32_t) * (const int *)number;
    note_sanitizer_error();
    evidence_note_last_usage();
    stack_capture(&last_stack, true, STACK_WALK_ALL);
    crash->is_overflow = crash->signal && is_exhausted(&last_stack);
    evidence_store_stack(&crash->stack, &last_stack);
    crash->state = RECORD_READY;
    return true;
}

// `number` is 0 for a hang.
static void store_crash(int number) {
    ending_pid = kernel_process_id();
    if (!record_claim(&supervisor_record->crash.state))
        return;
    engine_catch_up();
    evidence_sample_script(RECORD_SCRIPT_END, 0, 0);
    exclusive_run(store_interrupted_stack, &number);
}

static void handle_hang(const siginfo_t *info) {
    (void)info;
    store_crash(0);
}

// The default action is back by now, and the signal is delivered when this returns.
static void handle_crash(int number) {
    store_crash(number);
    if (KERNEL_CALL(SYS_tgkill, kernel_process_id(), kernel_thread_id(), number) != 0)
        NEXT(raise)(number);
}

static bool has_overflowed(const void *unused) {
    (void)unused;
    stack_capture(&last_stack, true, STACK_FRAMES_MAX);
    return is_exhausted(&last_stack);
}

// Of the sanitizers, only ASan gives its error a name. The others may also end with a plain status.
void evidence_note_sanitizer_death(void) {
    note_sanitizer_error();
    if (!sanitizer_error()[0] && exclusive_run(has_overflowed, NULL))
        store_crash(SIGSEGV);
}

void evidence_start(void (*usage_noter)(void)) {
    note_usage = usage_noter;
    signals_on(RECORD_SIGNAL_HANG, handle_hang);
    signals_catch_crashes(handle_crash);
}
