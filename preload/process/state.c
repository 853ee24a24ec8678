// Which execution is running in this process.
#include "process/state.h"

#include "process/shared_record.h"
#include "sys/kernel.h"

#define FROM(phase) (1U << PHASE_##phase)
#define FROM_ANY ((1U << PHASES) - 1)

static const struct {
    unsigned from;
    enum phase to;
} steps[EVENTS] = {
    [EVENT_SERVE] = {FROM(OFF), PHASE_SERVER},
    [EVENT_AWAIT] = {FROM(OFF) | FROM(SERVER), PHASE_SETUP},
    [EVENT_ENTER] = {FROM(SETUP), PHASE_BETWEEN},
    [EVENT_BEGIN] = {FROM_ANY, PHASE_RUNNING},
    [EVENT_NEXT] = {FROM(BETWEEN), PHASE_RUNNING},
    [EVENT_END] = {FROM(RUNNING) | FROM(PAUSED), PHASE_BETWEEN},
    [EVENT_PAUSE] = {FROM(RUNNING), PHASE_PAUSED},
    [EVENT_STOP] = {FROM_ANY & ~FROM(OFF), PHASE_OFF},
};

static _Atomic enum phase phase;
static _Atomic uint64_t epoch;
static bool is_top;

// Only the top process writes these, and this runs in every iteration, so plain stores do.
static inline uint64_t make_epoch(void) {
    struct record *record = shared_record;
    uint64_t next = atomic_load_explicit(&record->epoch, memory_order_relaxed) + 1;
    atomic_store_explicit(&record->epoch, next, memory_order_release);
    atomic_store_explicit(&record->input_size, record_tag(next, 0), memory_order_release);
    EACH_RESOURCE (kind)
        atomic_store_explicit(&record->sums[kind], record_tag(next, 0), memory_order_release);
    atomic_store_explicit(&epoch, next, memory_order_release);
    atomic_store_explicit(&phase, PHASE_RUNNING, memory_order_release);
    return next;
}

uint64_t state_next(void) {
    return phase == PHASE_BETWEEN ? make_epoch() : 0;
}

// The new epoch is in place before any thread can see PHASE_RUNNING. One thread at a time begins
// executions, so that step needs no compare-and-swap.
bool state_step(enum event event) {
    enum phase to = steps[event].to;
    enum phase from = phase;
    do {
        if (!(steps[event].from >> from & 1))
            return false;
    } while (to != PHASE_RUNNING && !atomic_compare_exchange_weak(&phase, &from, to));
    if (to == PHASE_RUNNING)
        make_epoch();
    else if (is_top && (to == PHASE_SETUP || to == PHASE_OFF))
        shared_record->epoch++;
    return true;
}

void state_join(uint64_t running_epoch) {
    epoch = running_epoch;
    phase = PHASE_RUNNING;
}

void state_set_top(bool is_top_now) {
    is_top = is_top_now;
    if (is_top && shared_record_is_shared())
        shared_record->top_pid = (uint32_t)kernel_process_id();
}

enum phase state_phase(void) {
    return phase;
}

uint64_t state_epoch(void) {
    if (phase != PHASE_RUNNING)
        return 0;
    uint64_t running = epoch;
    return running == shared_record->epoch ? running : 0;
}

uint64_t state_last_epoch(void) {
    return epoch;
}

bool state_is_near(void) {
    enum phase now = phase;
    return now == PHASE_SETUP || now == PHASE_BETWEEN || now == PHASE_PAUSED;
}

bool state_is_over(void) {
    enum phase now = state_phase();
    return now == PHASE_OFF || now == PHASE_SERVER ||
           (now == PHASE_RUNNING && !state_is_of_top() && !state_epoch());
}

bool state_is_of_top(void) {
    return is_top;
}

bool state_is_top(void) {
    return is_top &&
           (!shared_record_is_shared() || shared_record->top_pid == (uint32_t)kernel_process_id());
}
