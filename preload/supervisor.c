// What the library tells the command line that started it.
#include "supervisor.h"

#include <string.h>

#include "afl.h"
#include "aside.h"
#include "core/budget.h"
#include "environment.h"
#include "execution.h"
#include "sampler.h"
#include "sanitizer.h"
#include "timer.h"
#include "tree.h"

struct record_supervised *supervisor_record;

static bool claim(_Atomic uint32_t *state) {
    uint32_t expected = RECORD_FREE;
    return atomic_compare_exchange_strong(state, &expected, RECORD_CLAIMED);
}

// Two processes may add the same path at once; that only costs an entry.
static uint64_t index_of(const char *path, enum record_path_use use) {
    for (unsigned i = 0; i < RECORD_PATHS_MAX; i++) {
        struct record_path *entry = &supervisor_record->paths[i];
        if (claim(&entry->state)) {
            struct text text = TEXT_IN(entry->text);
            text_add(&text, path);
            entry->use = use;
            entry->state = RECORD_READY;
            return i;
        }
        if (entry->state == RECORD_READY && entry->use == use &&
            !strncmp(entry->text, path, sizeof entry->text - 1))
            return i;
        // The last quarter is kept for modules.
        if (use != RECORD_PATH_MODULE && i >= RECORD_PATHS_MAX / 4 * 3)
            break;
    }
    return RECORD_NO_MODULE;
}

void supervisor_store_stack(struct record_stack *stored, const struct stack *stack) {
    for (unsigned i = 0; i < stack->depth; i++) {
        struct module module;
        stored->frames[i] = module_find(stack->frames[i], &module)
                                ? record_tag(index_of(stack_path_of(&module), RECORD_PATH_MODULE),
                                             stack->frames[i] - module.base)
                                : record_tag(RECORD_NO_MODULE, stack->frames[i]);
    }
    stored->repeats = stack->repeats;
    stored->cycle_frame = stack->cycle_frame;
    stored->cycle_end = stack->cycle_end;
    stored->still = stack->still;
    stored->depth = stack->depth;
}

void supervisor_store_trip(const struct record_finding *finding, const struct stack *stack) {
    struct record_trip *trip = &supervisor_record->trips[finding->kind];
    if (!claim(&trip->state))
        return;
    trip->finding = *finding;
    supervisor_store_stack(&trip->stack, stack);
    if (finding->kind == RECORD_TIME) {
        sampler_store_ticks();
        supervisor_record->time_broke_first =
            supervisor_record->trips[RECORD_BYTES].state == RECORD_FREE;
    }
    trip->state = RECORD_READY;
}

static bool store_crash(const void *number) {
    LARGE static struct stack stack;
    struct record_crash *crash = &supervisor_record->crash;
    crash->signal = (uint32_t) * (const int *)number;
    struct text text = TEXT_IN(crash->sanitizer_error);
    text_add(&text, sanitizer_error());
    stack_capture(&stack, true, STACK_WALK_ALL);
    supervisor_store_stack(&crash->stack, &stack);
    crash->state = RECORD_READY;
    return true;
}

void supervisor_store_crash(int number) {
    if (!supervisor_record || !claim(&supervisor_record->crash.state))
        return;
    supervisor_note_use(RECORD_TIME, timer_elapsed_ns(execution_poll()));
    aside_run(store_crash, &number);
}

// The default action is back by now, and the signal is delivered when this returns.
static void handle_crash(int number) {
    supervisor_store_crash(number);
    NEXT(raise)(number);
}

void supervisor_start(void) {
    supervisor_record = (struct record_supervised *)tree_record;
    supervisor_record->loaded++;
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    struct sigaction action = {.sa_handler = handle_crash,
                               .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)};
    for (size_t i = 0; supervisor_record->wants_crash && i < sizeof crashes / sizeof *crashes;
         i++) {
        struct sigaction old;
        if (NEXT(sigaction)(crashes[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            NEXT(sigaction)(crashes[i], &action, NULL);
    }
}

void supervisor_note_use(enum record_kind kind, uint64_t amount) {
    if (!supervisor_record)
        return;
    uint64_t most = supervisor_record->used[kind];
    while (most < amount &&
           !atomic_compare_exchange_weak(&supervisor_record->used[kind], &most, amount))
        continue;
}

void supervisor_note_edges(void) {
    if (!supervisor_record->wants_edges || !afl_runtime.area_ptr || !afl_runtime.final_location)
        return;
    // CLASSIC instrumentation has no last location, and a map of 64 KiB. Slot 0 is no edge.
    uint32_t last = *afl_runtime.final_location;
    uint32_t count = last ? (uint32_t)budget_min(last, RECORD_EDGES_MAX - 1) + 1 : 65536;
    const unsigned char *map = *afl_runtime.area_ptr;
    for (uint32_t i = 1; i < count; i++)
        if (map[i])
            supervisor_record->edges[i / 8] |= (uint8_t)(1 << i % 8);
    supervisor_record->edge_count = count;
}

void supervisor_note_warning(const char *line) {
    uint32_t length = (uint32_t)strlen(line);
    uint32_t start = atomic_fetch_add(&supervisor_record->warnings_length, length);
    if (start + length < sizeof supervisor_record->warnings)
        memcpy(supervisor_record->warnings + start, line, length);
}

void supervisor_note_program(const char *path, char *const *environment) {
    if (!supervisor_record || !path || !execution_poll() || sanitizer_is_reporting())
        return;
    const char *preload = environment_find(environment, "LD_PRELOAD");
    bool is_preloaded = preload && strstr(preload, "libfuzzbudget") &&
                        environment_find(environment, RECORD_VARIABLE);
    index_of(path, is_preloaded ? RECORD_PATH_PROGRAM : RECORD_PATH_PROGRAM_NOT_PRELOADED);
}
